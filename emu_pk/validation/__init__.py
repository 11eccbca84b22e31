"""The machinery of the accuracy suite: metrics, claims, the record, and the pytest plugin."""
