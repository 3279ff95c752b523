"""Pieces that go with a chair, and chairs round a table."""
