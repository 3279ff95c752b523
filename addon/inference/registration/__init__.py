"""Fit the model to an external mesh: one that it did not make."""
