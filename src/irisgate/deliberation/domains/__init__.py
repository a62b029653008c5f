"""Domain packs: what a field of work adds to the gate, as data."""
