"""Fitting a model to a mesh that it did not make."""
