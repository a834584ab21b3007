"""The catalogue stage: the indexes that find people and items."""
