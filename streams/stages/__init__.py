"""The stages: plain synchronous classes that the worker, replay and tests all run."""
