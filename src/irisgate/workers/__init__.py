"""A worker is one model role at work on one slice of context. It is then discarded."""
