"""NATS JetStream: the only thing that the services share."""
