"""What the services share: messages, streams, settings and small text tools."""
