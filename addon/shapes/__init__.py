"""A shape, with its UVs, its levels of detail and its mass."""
