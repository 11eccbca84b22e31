"""The linear spectrum: features, networks, weights and closed forms."""
