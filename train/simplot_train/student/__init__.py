"""Trains a Simplot student: a teacher on simple charts, then an encoder that imitates it."""
