"""Read-only tools, and the toolbox that records each call."""
