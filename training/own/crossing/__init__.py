"""A model from meshes that are not in correspondence: real parts, crossed and gently deformed."""
