"""The investigator that is a model in a loop with tools."""
