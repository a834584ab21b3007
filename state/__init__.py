"""Redis: the key layout, the atomic commit and the reads."""
