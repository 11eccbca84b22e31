"""Files: writing them whole, the archive that holds arrays, and the validation record."""
