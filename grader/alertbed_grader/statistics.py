"""Exact intervals for rates."""

import math
from collections.abc import Callable


def _at_most(k: int, n: int, p: float) -> float:
    """The chance of k or fewer successes in n tries. Logarithms keep large n from overflowing."""
    log_n = math.lgamma(n + 1)
    return sum(
        math.exp(log_n - math.lgamma(i + 1) - math.lgamma(n - i + 1) + i * math.log(p) + (n - i) * math.log1p(-p))
        for i in range(k + 1)
    )


def _solve(falling: Callable[[float], float], target: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > target else (low, middle)
    return (low + high) / 2


def exact_interval(k: float, n: int, confidence: float = 0.95) -> tuple[float, float]:
    """The Clopper-Pearson interval. A fraction of a success widens it, as each end rounds outwards."""
    tail, fewest, most = (1 - confidence) / 2, math.floor(k), math.ceil(k)
    low = _solve(lambda p: _at_most(fewest - 1, n, p), 1 - tail) if fewest > 0 else 0.0
    high = _solve(lambda p: _at_most(most, n, p), tail) if most < n else 1.0
    return low, high
