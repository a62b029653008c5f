"""Scoring the gate on labelled rows. Nothing here reads a file or runs a model."""
