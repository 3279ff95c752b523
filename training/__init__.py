"""Training for Shapewright: the corpus, the models and their export."""
