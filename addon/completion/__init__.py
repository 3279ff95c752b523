"""Add what an external mesh lacks."""
