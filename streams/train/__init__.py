"""The train stage: the topic model and the propagation weights."""
