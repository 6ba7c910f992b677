"""What a model is: its settings, and a way from past counts to quantiles of log(1 + cases)."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from forecasting.data.history import History
from forecasting.data.panel import Panel
from forecasting.quantiles import LEVELS

BASELINE = "seasonal_naive"
ENSEMBLE = "ensemble"

# What a search chose, or what a fit found. Stored as JSON, so tuples come back as lists.
Details = Mapping[str, Any]


def as_json(details: Details) -> str:
    return to_json(details, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()


class NotApplicableError(Exception):
    """The model does not suit this series, as when it is too short. Recorded as skipped, not failed."""


@dataclass(frozen=True)
class Prediction:
    """Step 1 is the month after the series' last count."""

    quantiles: np.ndarray  # step by level, of log(1 + cases)
    diagnostics: Details = field(default_factory=dict)
    # By driver, one value per step, adding up to the median. Empty if the model has no explainer.
    contributions: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Raised inside the model, so that one from another package fails its own fit and not the run.
        object.__setattr__(self, "quantiles", np.asarray(self.quantiles, float))
        if self.quantiles.shape[1:] != LEVELS.shape:
            raise ValueError(
                f"The quantiles should be steps by {len(LEVELS)} levels, not {self.quantiles.shape}."
            )
        parts = self.contributions
        if parts and (
            "baseline" not in parts or any(len(one) != len(self.quantiles) for one in parts.values())
        ):
            raise ValueError("The contributions need a `baseline`, and one value for each step.")
        as_json(self.diagnostics)

    @classmethod
    def of_row(
        cls,
        quantiles: np.ndarray,
        contributions: Mapping[str, np.ndarray],
        row: int,
        unused: Collection[str] = (),
    ) -> Self:
        """One series' part of a pooled model's arrays."""
        return cls(
            quantiles[row],
            contributions={name: one[row] for name, one in contributions.items() if name not in unused},
        )


class Model(BaseModel, ABC):
    """The fields are the settings under [models.NAME]; the docstring's first line is shown to users."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def summary(self) -> str:
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    @property
    def is_quick(self) -> bool:
        """Whether a fit takes far less time than starting a worker."""
        return False

    @property
    def uses_drivers(self) -> bool:
        return False

    @property
    def handicap(self) -> float:
        """By what share its errors are taken to exceed the other members', until there is evidence."""
        return 0.0

    def prepare(self) -> None:
        """Import what is slow to import. A worker does so while the data is still being read."""

    def say(self, horizons: np.ndarray) -> np.ndarray:
        """By horizon, the factor on the weight that its errors earn it in the ensemble."""
        return np.ones(len(horizons))

    @property
    def weights_key(self) -> str:
        """A digest of the weights that ship with the model, if any do."""
        return ""

    def with_options(self, options: Mapping[str, Any], where: str = "") -> Self:
        """A copy with some settings changed, also inside the models that this one is composed of."""
        values = dict(self)
        for key, value in options.items():
            part = values.get(key)
            nested = isinstance(part, Model) and isinstance(value, Mapping)
            values[key] = values[key].with_options(value, f"{where}{key}.") if nested else value
        return self.from_options(values, where)

    @classmethod
    def from_options(cls, options: Mapping[str, Any], where: str = "") -> Self:
        """`where` opens the key in the message of a ValueError."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
            key = (where + ".".join(map(str, problem["loc"]))).rstrip(".")
            raise ValueError(f"{key}: {reason.removeprefix('Value error, ')}") from None


class Submitted(Model):
    """Someone else's forecasts, from the source of this name."""

    @property
    def is_quick(self) -> bool:
        return True


class LocalModel(Model):
    """A model of one series."""

    @property
    def minimum_months(self) -> int:
        return 1

    def search(self, history: History) -> Details:
        """The costly choices. The engine makes them each December and reuses them for a year."""
        return {}

    @abstractmethod
    def predict(self, history: History, steps: int, choice: Details) -> Prediction: ...


class Unavailable(LocalModel):
    """A model of another package, which cannot be imported."""

    reason: str

    @property
    def is_quick(self) -> bool:
        return True

    def predict(self, history: History, steps: int, choice: Details) -> Prediction:
        raise ImportError(self.reason)


class PooledModel(Model):
    """One model of all series."""

    @abstractmethod
    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        """One result for each of the panel's series."""
