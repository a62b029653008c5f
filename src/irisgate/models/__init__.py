"""Providers of generators and judges."""
