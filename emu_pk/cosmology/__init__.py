"""Parameters, their names in other codes, the homogeneous universe and the domain."""
