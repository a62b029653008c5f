"""Providers of generators, judges and embedders."""
