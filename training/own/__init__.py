"""Train on a user's own class of part-labelled shapes."""
