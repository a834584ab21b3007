"""Interest profiles for everyone, including people who never post."""
