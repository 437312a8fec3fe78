"""Keeps Python's collector of cycles from searching what lives for as long as the process."""

import atexit
import gc

# How many objects may be made, beyond those freed, between two searches. Python's own 700 are a few requests' worth.
_AT_THE_START, _AT_WORK = 500_000, 10_000


def collect_seldom() -> None:
    """For a program's start, whose imports make many objects and hardly any garbage."""
    gc.set_threshold(_AT_THE_START)
    atexit.register(gc.freeze)  # Python would search everything several times over as it exits.


def settle() -> None:
    """For a program that has started. Searching what it imported would stall it for a third of a second."""
    gc.freeze()
    gc.set_threshold(_AT_WORK)
