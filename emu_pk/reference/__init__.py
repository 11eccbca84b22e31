"""The truth: converged CLASS solves, their designs, and the store that holds them."""
