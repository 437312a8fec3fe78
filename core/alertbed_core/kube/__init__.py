"""Read-only access to a Kubernetes API server, be it a live cluster or a snapshot."""
