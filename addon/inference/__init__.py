"""The solver, its observations, and sampling."""
