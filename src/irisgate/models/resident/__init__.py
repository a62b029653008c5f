"""Embedded models that stay loaded between commands, each in a process of its own."""
