"""Run a model folder's recogniser, which reads an external mesh."""
