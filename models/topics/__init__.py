"""LDA topics: training, inference and labels."""
