"""`who`, `rank` and `recommend` against what people did next, each beside a simple baseline."""
