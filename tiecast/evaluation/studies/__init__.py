"""The papers' experiments on one network. Results are plain values, ready for JSON."""
