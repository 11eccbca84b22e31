"""From CAMB and CLASS to weights: physics and large networks teach three small ones."""
