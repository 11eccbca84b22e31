"""Bridges to CLASS's input names, Cobaya and CCL."""
