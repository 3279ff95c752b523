"""Learning from real, openly licensed meshes."""
