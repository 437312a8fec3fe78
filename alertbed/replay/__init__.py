"""Recorded alerts, out of a bed and back in."""
