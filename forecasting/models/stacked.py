from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from forecasting.history import History
from forecasting.learners.base import Examples
from forecasting.models.base import Details
from forecasting.models.learned import FEWEST_EXAMPLES, LearnedModel, counted_months, levels
from forecasting.models.paths import Path, PathModel


class Stacked(LearnedModel):
    """A hybrid: a learner maps the members' predictions for the last `window` months to the count."""

    members: dict[str, PathModel]

    def with_options(self, options: Mapping[str, Any], where: str = "") -> Self:
        changes = options.get("members", {})
        if isinstance(changes, Mapping):
            members = dict(self.members)
            for name, change in changes.items():
                key = f"{where}members.{name}"
                if name not in members or not isinstance(change, Mapping):
                    raise ValueError(f"{key}: expected the settings of {' or '.join(members)}")
                members[name] = members[name].with_options(change, f"{key}.")
            options = {**options, "members": members}
        return super().with_options(options, where)

    @property
    def summary(self) -> str:
        return f"{self.learner.summary} on the predictions of {' and '.join(self.members)}."

    @property
    def uses_drivers(self) -> bool:
        return any(member.uses_drivers for member in self.members.values())

    @property
    def warm_up(self) -> int:
        return max(12, *(member.warm_up + self.widest_window - 1 for member in self.members.values()))

    @property
    def training_months(self) -> int:
        return max(
            self.warm_up + FEWEST_EXAMPLES + 2, *(one.training_months for one in self.members.values())
        )

    def choose(self, history: History) -> Details:
        choices = {name: member.choose(history) for name, member in self.members.items()}
        if self.tuning.method == "none":
            return {"members": choices, "tuned": {}}
        timeline = _timeline(history, self._member_paths(history, 1, choices, explain=False))
        months = counted_months(history, self.warm_up)
        return {"members": choices, "tuned": self.tune(lambda model: model._examples(*timeline, months))}

    def path(self, history: History, steps: int, choice: Details, explain: bool = False) -> Path:
        model = self.with_tuned(choice["tuned"])
        paths = self._member_paths(history, steps, choice["members"], explain)
        values, predictions = _timeline(history, paths)
        months, ahead = counted_months(history, self.warm_up), len(history) + np.arange(steps)
        examples = model._examples(values, predictions, months)
        predictor = model.learner.fit(examples)

        def forecast(predictions: np.ndarray) -> np.ndarray:
            return levels(values, ahead) + predictor.predict(
                model._examples(values, predictions, ahead).inputs
            )

        fitted = np.full(len(history), np.nan)
        fitted[months] = levels(values, months) + predictor.fitted(examples)
        diagnostics = {name: path.diagnostics for name, path in zip(self.members, paths, strict=True)}
        parts = _parts(paths, predictions, forecast) if explain else {}
        return Path(forecast(predictions), fitted, diagnostics, parts)

    def _member_paths(self, history: History, steps: int, choices: Details, explain: bool) -> list[Path]:
        return [
            member.path(history, steps, choices[name], explain and member.uses_drivers)
            for name, member in self.members.items()
        ]

    def _examples(self, values: np.ndarray, predictions: np.ndarray, months: np.ndarray) -> Examples:
        level = levels(values, months)
        windows = predictions[months[:, None] - np.arange(self.window)[::-1]] - level[:, None, None]
        return Examples(
            windows.reshape(len(months), -1), values[months] - level, self.window, len(self.members)
        )


def _timeline(history: History, paths: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """The log counts, continued by the members' mean forecast; and the predictions, month by member."""
    values = np.r_[history.log, np.mean([path.median for path in paths], axis=0)]
    predictions = np.column_stack([np.r_[path.fitted, path.median] for path in paths])
    return values, np.where(np.isfinite(predictions), predictions, values[:, None])


def _parts(
    paths: list[Path], predictions: np.ndarray, forecast: Callable[[np.ndarray], np.ndarray]
) -> dict[str, np.ndarray]:
    """Each of a member's SHAP values counts for as much as the learner passes on of it."""
    median = forecast(predictions)
    parts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(median)))
    for column, path in enumerate(paths):
        for name, values in path.contributions.items():
            if name != "baseline":
                without = predictions.copy()
                without[-len(median) :, column] -= values
                parts[name] += median - forecast(without)
    parts["baseline"] = np.mean(
        [path.contributions["baseline"] for path in paths if path.contributions], axis=0
    )
    return {**parts, "other_models": median - sum(parts.values())}
