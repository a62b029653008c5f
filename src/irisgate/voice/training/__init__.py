"""Tuning the response model on pairs of a better and a worse reply."""
