"""Reads the rows and series that a caller names."""
