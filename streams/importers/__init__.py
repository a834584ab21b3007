"""Readers that turn the files people already have into events."""
