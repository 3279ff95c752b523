"""A model folder: its description, its template and its graphs."""
