"""A real one-node Kubernetes, with Prometheus and Alertmanager, on this machine and without Docker."""
