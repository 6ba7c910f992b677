"""The studies' models with small budgets, for tests of behaviour and not of accuracy."""

from forecasting.models.base import Model, PooledModel
from forecasting.studies.models.bayesian_arima import BayesianArima

SMALL = {"past_origins": 3, "epochs": 15, "seeds": 2, "trees": 20, "particles": 2, "rounds": 1}


def quick(model):
    """Any model, with every budget in it and in its parts shrunk."""
    # One coefficient is sampled in a fraction of the time of two.
    changes = {"seasonal_order": (0, 1, 0)} if isinstance(model, BayesianArima) else {}
    for key, value in model:
        if isinstance(value, Model):
            changes[key] = quick(value)
        elif key == "members":
            changes[key] = {name: quick(member) for name, member in value.items()}
        elif key == "space":
            changes[key] = value | ({"epochs": (5, 15)} if "epochs" in value else {})
        elif key in SMALL and not isinstance(model, PooledModel):
            changes[key] = SMALL[key]
    return model.model_copy(update=changes)
