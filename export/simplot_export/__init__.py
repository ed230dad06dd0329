"""Turns a Pix2Struct checkpoint into files that a runtime can load."""
