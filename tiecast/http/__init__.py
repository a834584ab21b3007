"""The queries over HTTP, event intake, and the explorer page."""
