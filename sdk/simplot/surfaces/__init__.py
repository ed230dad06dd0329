"""Recovers z(x, y) from a picture of a 3D surface plot."""
