"""The posterior of an ARIMA process's coefficients, sampled by emcee, and the forecast that follows."""

from dataclasses import dataclass

import numpy as np

from forecasting.quantiles import LEVELS
from forecasting.studies.arima.estimate import Estimate
from forecasting.studies.arima.process import Orders, Process

try:
    import emcee
    from arviz_stats.base import array_stats
except ImportError:
    raise ImportError("This model needs the extra `bayes`: pip install '.[bayes]'") from None

LARGEST_R_HAT = 1.05
FEWEST_EFFECTIVE_DRAWS = 200
EXTENSIONS = 4
FORECAST_DRAWS = 40


class NotConvergedError(Exception):
    """The draws cannot be trusted to represent the posterior."""


@dataclass(frozen=True)
class Posterior:
    process: Process
    chains: np.ndarray  # walker by step by coefficient

    @property
    def draws(self) -> np.ndarray:
        return self.chains.reshape(-1, self.chains.shape[2])

    @property
    def convergence(self) -> dict[str, float]:
        """Rank-normalised split R-hat and the effective sample size, each of its worst coefficient."""
        return {
            "r_hat": array_stats.rhat(self.chains, chain_axis=0, draw_axis=1).max(),
            "effective_draws": array_stats.ess(self.chains, chain_axis=0, draw_axis=1).min(),
        }

    def quantiles(self, steps: int) -> np.ndarray:
        """Of a mixture over draws. Each gives Student's t, once the noise variance is integrated out."""
        from scipy.special import stdtrit

        picks = np.linspace(0, len(self.draws) - 1, FORECAST_DRAWS).astype(int)
        forecasts = np.array([self.process.forecast(draw, steps) for draw in self.draws[picks]])
        noise = stdtrit(len(self.process.stationary), (np.arange(500) + 0.5) / 500)
        outcomes = forecasts[:, 0, :, None] + forecasts[:, 1, :, None] * noise
        return np.quantile(outcomes, LEVELS, axis=(0, 2)).T


def sample(start: Estimate, prior_scale: float, steps: int) -> Posterior:
    """Runs `steps` after a burn-in, and as many again while the checks fail.

    The coefficients have Normal(0, prior_scale) priors where the process is stationary and invertible.
    The noise variance has Jeffreys' prior, which leaves the likelihood at its best variance.
    """
    process, count = start.process, len(start.coefficients)

    def log_density(coefficients: np.ndarray) -> float:
        if not _admissible(process.orders, coefficients):
            return -np.inf
        return process.log_likelihood(coefficients) - coefficients @ coefficients / (2 * prior_scale**2)

    random = np.random.RandomState(0)
    walkers: list[np.ndarray] = []
    while len(walkers) < 4 * count + 4:
        # Spread wider than the posterior, so that R-hat can show a failure to mix.
        point = random.uniform(0.3, 1) * start.coefficients + random.normal(0, 0.1, count)
        walkers += [point] * _admissible(process.orders, point)
    sampler = emcee.EnsembleSampler(len(walkers), count, log_density, moves=emcee.moves.DEMove())
    state = sampler.run_mcmc(
        emcee.State(np.array(walkers), random_state=random.get_state()), steps // 4, store=False
    )
    for _ in range(1 + EXTENSIONS):
        state = sampler.run_mcmc(state, steps, skip_initial_state_check=True)
        posterior = Posterior(process, sampler.get_chain().transpose(1, 0, 2))
        r_hat, effective = posterior.convergence.values()
        if r_hat <= LARGEST_R_HAT and effective >= FEWEST_EFFECTIVE_DRAWS:
            return posterior
    raise NotConvergedError(f"R-hat is {r_hat:.2f} with {effective:.0f} effective draws; raise `draws`.")


def _admissible(orders: Orders, coefficients: np.ndarray) -> bool:
    ar, ma, seasonal_ar, seasonal_ma = orders.split(coefficients)
    return all(
        (np.abs(terms if len(terms) < 2 else np.roots([1, *terms])) < 1).all()
        for terms in (-ar, ma, -seasonal_ar, seasonal_ma)
    )
