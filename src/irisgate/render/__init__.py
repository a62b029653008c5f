"""Results as people read them, for every interface."""
