"""Webhook intake, deduplication and grouping into incidents."""
