"""The experiments of Nash and Williams, Generative models of part-structured 3D objects."""
