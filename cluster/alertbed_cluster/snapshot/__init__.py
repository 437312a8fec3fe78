"""A cluster at one moment: how it is captured, stored and served."""
