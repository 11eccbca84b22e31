"""The truth: converged CLASS solves, the designs that they follow, and the store that holds them."""
