"""What follows from the spectrum. Each quantity returns an array by redshift and scale."""
