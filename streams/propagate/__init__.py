"""The propagate stage: one profile a person, in step with ties and interests."""
