"""A worker: ingests the partitions, and runs the stages, that Kafka assigns to it."""
