"""What may be taken from private content, and what may be shown of a person."""
