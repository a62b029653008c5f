"""Serving callers on other machines: their tokens, their queue of work, and what each may see and do."""
