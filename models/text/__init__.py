"""From what people write to term counts."""
