"""Models that run on this machine. Importing a module here imports torch."""
