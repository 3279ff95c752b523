"""Procedural corpora in which any part goes wherever a maker could join it."""
