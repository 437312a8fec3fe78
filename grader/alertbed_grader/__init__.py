"""Expectations, checks and outcomes. Only this package is handed the answer."""
