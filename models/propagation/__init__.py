"""Interests inferred from the people within three ties."""
