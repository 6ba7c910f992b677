"""How many figures of a forecast are printed."""

from typing import NamedTuple, Protocol


class Ranged(Protocol):
    @property
    def median(self) -> float: ...
    @property
    def lower80(self) -> float: ...
    @property
    def upper80(self) -> float: ...


class Likely(NamedTuple):
    median: float
    lower80: float
    upper80: float


def rounded(value: float, figures: int = 2) -> int:
    """By default to two significant figures, which is all that a forecast knows."""
    return round(float(f"{value:.{figures}g}")) if value >= 100 else round(value)


def figures_for(forecast: Ranged) -> int:
    """Two, or three where two would put the median at an end of its likely range."""
    return 3 if rounded(forecast.median) in (rounded(forecast.lower80), rounded(forecast.upper80)) else 2
