"""A shell command runs once, in bubblewrap over an overlay. What it leaves in the overlay is its effect."""
