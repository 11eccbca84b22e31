"""The non-linear spectrum, by the models and the numerical choices of CAMB 2.1.0."""
