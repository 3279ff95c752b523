"""Procedural shapes to learn from. Nothing here reaches users except through a model."""
