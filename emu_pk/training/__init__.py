"""From CLASS solves to weights: physics plus Gaussian processes teach two small networks."""
