"""The published tag topics and their clusters."""
