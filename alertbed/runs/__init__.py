"""Runs: cases sent through the bed as trials, and the files that hold their results."""
