"""Trains the geometry reader's detector on charts that it draws itself."""
