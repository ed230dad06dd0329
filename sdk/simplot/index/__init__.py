"""Keeps the charts of many documents in one file, and searches them."""

from simplot.index.hits import Failure, Hit
from simplot.index.searching import Index

__all__ = ["Failure", "Hit", "Index"]
