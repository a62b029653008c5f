"""Models that run on this machine. Importing any module here but `kinds` imports torch."""
