"""Investigators that others wrote: Python callables, commands, HTTP endpoints and NATS services."""
