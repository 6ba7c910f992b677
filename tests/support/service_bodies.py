"""Synthetic answers, in the forms that the services document, for whatever span a request names."""

import pandas as pd

UNITS = {
    "temperature_2m_mean": "°C",
    "relative_humidity_2m_mean": "%",
    "precipitation_sum": "mm",
    "wind_speed_10m_mean": "km/h",
    "surface_pressure_mean": "hPa",
    "sunshine_duration": "s",
}
OECD_HEADER = "REF_AREA,Reference area,UNIT_MEASURE,TIME_PERIOD,OBS_VALUE,BASE_PER"


def open_meteo(value=lambda name, moment: 36.0):
    def answer(request):
        step, spacing, form = ("daily", "D", 10) if "daily" in request.query else ("hourly", "h", 16)
        moments = list(pd.date_range(request["start_date"], f"{request['end_date']} 23:00", freq=spacing))
        names = request[step].split(",")
        table = {name: [value(name, moment) for moment in moments] for name in names}
        return {
            f"{step}_units": {name: UNITS.get(name, "\N{GREEK SMALL LETTER MU}g/m³") for name in names},
            step: {"time": [moment.isoformat()[:form] for moment in moments], **table},
        }

    return answer


def pageviews(views=lambda day: 10):
    def answer(request):
        days = pd.date_range(*request.path.split("/")[-2:])
        items = [{"granularity": "daily", "timestamp": f"{d:%Y%m%d}00", "views": views(d)} for d in days]
        return {"items": [item for item in items if item["views"]]}

    return answer


def oecd_table(*rows):
    """Each row is a country, a unit, a period, a value and a base period."""
    return "\n".join([OECD_HEADER, *(f'{c},"A, name",{u},{p},{v},{b}' for c, u, p, v, b in rows)]) + "\n"
