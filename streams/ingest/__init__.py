"""The ingest stage: events to sums, exactly once and with the same result in any order."""
