"""Standing in for CAMB and CLASS: their inputs and outputs, with their own meanings."""
