"""Complete and change the shapes that the model made."""
