"""A disease's forecast errors, regressed on its drivers as far as both were known in given months."""

import numpy as np

# Every driver is heard a little, since real weather has many small effects: after this many months the
# next step takes half of what the data show. Later steps take less, as do more than a few drivers.
MONTHS_TO_HALF_TRUST, FADING, FEW_DRIVERS = 240, 0.6, 4
CLEAR_T_VALUE = 3  # an effect beyond this is heard nearly in full
BLOCK_MONTHS = 12  # errors and weather both last, so evidence is also counted in blocks
FEWEST_MONTHS = 12
MOST_DRIVERS = 32  # in one fit, whose work grows with the cube of their number


class DriverRegression:
    """A ridge regression for each month and step, pooled over regions.

    Of many drivers, each month takes those with the strongest evidence up to then: its row of `chosen`.
    """

    def __init__(
        self,
        months: np.ndarray,
        times: np.ndarray,
        anomalies: np.ndarray,
        errors: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """`anomalies` is example by driver by span, and `errors` example by step, NaN where not observed."""
        _, drivers, self._spans = anomalies.shape
        steps, first = np.arange(errors.shape[1]), times.min()
        # The last column takes up a constant bias, for which no driver is to get credit.
        design = np.column_stack([anomalies.reshape(len(times), -1), np.ones(len(times))])
        sums, scores, variances = _running_sums(times - first, design, errors, weights)
        # For each month and step, the last origin whose outcome was then known.
        last = months[:, None] - first - steps - 1
        place, enough = last.clip(0, len(sums) - 1), (last >= FEWEST_MONTHS)[..., None]
        sums, scores, variances = sums[place], scores[place, :, steps], variances[place, :, steps]
        scores = (scores - sums / sums[..., -1:] * scores[..., -1:])[..., :-1]
        evidence = scores**2 / (variances[..., :-1] + 1e-12) * enough

        strength = evidence.reshape(*last.shape, drivers, -1).max(axis=(1, 3))
        self.chosen = np.sort(np.argsort(-strength, kind="stable")[:, :MOST_DRIVERS])
        columns = (self.chosen[..., None] * self._spans + np.arange(self._spans)).reshape(len(months), -1)
        scores, evidence = (np.take_along_axis(one, columns[:, None], -1) for one in (scores, evidence))
        products = _centred_products(times - first, design, weights, place, columns)

        usual = place / MONTHS_TO_HALF_TRUST * FADING**steps * min(FEW_DRIVERS / drivers, 1)
        # The more were passed over, the higher the best one gets by chance.
        clear = (evidence - CLEAR_T_VALUE**2 - 2 * np.log(drivers / self.chosen.shape[1])).clip(0)
        signal_to_noise = (usual[..., None] + clear) * enough
        information = np.diagonal(products, axis1=-2, axis2=-1).clip(0)
        # A driver that has hardly varied yet must not get a huge slope.
        self._prior = np.sqrt(signal_to_noise / (information + weights.mean()))
        system = self._prior[..., None] * products * self._prior[..., None, :]
        self._inverse = np.linalg.inv(system + np.eye(scores.shape[-1]))
        self._solution = self._inverse @ (self._prior * scores)[..., None]

    def slopes(self, heard: np.ndarray) -> np.ndarray:
        """By month, step, chosen driver and span: the fit with no drivers but those marked in `heard`."""
        kept = np.repeat(heard[self.chosen], self._spans, axis=1)
        solution = self._solution.copy()
        for month in np.flatnonzero(~kept.all(axis=1)):
            out = ~kept[month]
            coupling = self._inverse[month][..., out]
            solution[month] -= coupling @ np.linalg.solve(coupling[:, out], solution[month][:, out])
        slopes = solution[..., 0] * self._prior * kept[:, None]
        return slopes.reshape(*slopes.shape[:2], -1, self._spans)


def _centred_products(
    times: np.ndarray, design: np.ndarray, weights: np.ndarray, ends: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """By month and step: those of the month's `columns` with each other, over the examples up to its end."""
    order = np.argsort(times, kind="stable")
    design, found = design[order] * np.sqrt(weights[order, None]), []
    for own, counts in zip(columns, np.searchsorted(times[order], ends, "right"), strict=True):
        # The furthest step knows the fewest examples, and each nearer one adds some.
        parts = np.split(design[: counts[0], np.append(own, -1)], counts[:0:-1])
        products = np.cumsum([part.T @ part for part in parts], axis=0)[::-1]
        found.append(products - products[:, :, -1:] * products[:, -1:] / products[:, -1:, -1:])
    return np.array(found)[..., :-1, :-1]


def _running_sums(
    times: np.ndarray, design: np.ndarray, errors: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to each month: the columns' sums, their products with the errors, and how those vary."""
    months, columns = times.max() + 1, design.shape[1]
    sums, scores = np.zeros((months, columns)), np.zeros((months, columns, errors.shape[1]))
    # A month counts as one observation, because regions share their weather and their shocks.
    for month in np.unique(times):
        rows = times == month
        weighted = (design[rows] * weights[rows, None]).T
        sums[month], scores[month] = weighted.sum(axis=1), weighted @ np.nan_to_num(errors[rows])
    totals = scores.cumsum(axis=0)
    # About their mean, or a steady effect would raise its own variance.
    deviations = scores - totals / np.arange(1, months + 1)[:, None, None]
    summed = np.pad(deviations.cumsum(axis=0), ((BLOCK_MONTHS, 0), (0, 0), (0, 0)))
    blocks = summed[BLOCK_MONTHS:] - summed[:months]
    variances = np.maximum((scores**2).cumsum(axis=0), (blocks**2).cumsum(axis=0) / BLOCK_MONTHS)
    return sums.cumsum(axis=0), totals, variances
