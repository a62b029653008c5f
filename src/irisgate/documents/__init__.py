"""Declared material: reading it, cutting it into passages, and searching them."""
