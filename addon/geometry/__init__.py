"""Meshes, planes, neighbours and rasters, with no knowledge of models."""
