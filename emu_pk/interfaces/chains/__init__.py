"""Reading the chains of GetDist, Cobaya, MontePython and CosmoSIS, with their side files."""
