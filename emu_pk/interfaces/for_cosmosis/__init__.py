"""CosmoSIS puts a module's folder on the import path, so its file has a folder to itself."""
