"""What every call shares: checks, shapes, compilation and batches."""
