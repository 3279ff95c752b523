"""One ShapeVAE and one ShapeFA for a whole kit of parts, from its catalogue to a model folder."""
