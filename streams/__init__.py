"""Events in: their schema, Kafka, files and the stages that consume them."""
