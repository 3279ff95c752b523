"""Shapewright invents, completes and edits shapes with learned part-structured models."""

__version__ = "0.1.0"
