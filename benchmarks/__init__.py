"""Run them with `python -m benchmarks DATA [NAME...]`."""
