"""How good an inference is, and how good it is likely to be."""
