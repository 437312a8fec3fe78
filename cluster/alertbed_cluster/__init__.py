"""Snapshots of clusters, the server that replays them, and the lab."""
