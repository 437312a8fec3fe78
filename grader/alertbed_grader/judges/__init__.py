"""Judges decide whether a report conveys a statement; `judge-check` measures how well they do."""
