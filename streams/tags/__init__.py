"""The tags stage: tag counts, tag topics and their clusters."""
