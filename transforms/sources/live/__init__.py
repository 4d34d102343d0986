"""Posts as they arrive, from a pipe, a growing file, a Kafka topic or a WebSocket."""
