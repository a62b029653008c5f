"""What code can tell from a request in English or Spanish, so that a small planner has less to get wrong."""
