"""A real Prometheus and Alertmanager on this machine, which watch a cluster through its API server."""
