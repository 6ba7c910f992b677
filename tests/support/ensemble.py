"""The ensemble of made-up members' forecasts."""

from forecasting.ensemble import combine as ensemble
from forecasting.ensemble.members import gather_evidence, line_up


def combine(known, horizon, forecasts, failed, models):
    """`forecasts` are from the origin and from earlier ones."""

    def made_from(origin):
        return {key: forecast for key, forecast in forecasts.items() if key.origin == origin}

    names = sorted({key.model for key in forecasts})
    evidence = gather_evidence(
        known, names, horizon, lambda past: line_up(known.series, names, horizon, made_from(past))
    )
    return ensemble.combine(known, made_from(known.origin), evidence, failed, models)
