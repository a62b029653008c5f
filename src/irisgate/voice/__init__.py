"""The response model: it words an outcome, and has no say in it."""
