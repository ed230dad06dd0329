"""Draws surface plots, and trains the network that reads them."""
