"""From a picture, or from part seeds, to a labelled mask and a shape."""
