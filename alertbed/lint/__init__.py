"""Checks that a case is a fair question, and safe to commit."""
