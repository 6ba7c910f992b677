"""One name and one unit for each measure, so that regions served by different services can be compared."""

import pandas as pd

_ALIASES = {
    "temperature": "temperature_2m_mean T2M",
    "temperature_max": "temperature_2m_max T2M_MAX",
    "temperature_min": "temperature_2m_min T2M_MIN",
    "humidity": "relative_humidity_2m_mean RH2M",
    "rain": "precipitation_sum PRECTOTCORR",
    "wind": "wind_speed_10m_mean WS10M",
    "pressure": "surface_pressure_mean PS",
    "sunshine": "sunshine_duration",
    "solar_radiation_sum": "shortwave_radiation_sum ALLSKY_SFC_SW_DWN",
    "pm2_5": "pm25",
    "no2": "nitrogen_dioxide",
    "so2": "sulphur_dioxide",
    "o3": "ozone",
    "co": "carbon_monoxide",
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_CONCENTRATION = "µg/m³"
_UNITS = {
    "C": ("°C", 1),
    "km/h": ("m/s", 1 / 3.6),
    "kPa": ("hPa", 10),
    "s": ("h", 1 / 3600),
    "mm/day": ("mm", 1),
    "MJ/m^2/day": ("MJ/m²", 1),
    "\N{GREEK SMALL LETTER MU}g/m³": (_CONCENTRATION, 1),
}
_GRAMS_A_MOLE = {"no2": 46.01, "so2": 64.07, "o3": 48.00, "co": 28.01}
_LITRES_A_MOLE = 24.45  # at 25 °C and one atmosphere
_BILLIONTHS = {"ppb": 1, "ppm": 1000}


def in_common_terms(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `variable`, `unit` and `value`, renamed and converted."""
    rows = rows.assign(variable=rows["variable"].replace(_NAMES))
    for (variable, unit), group in rows.groupby(["variable", "unit"]):
        common, factor = _conversion(str(variable), str(unit))
        rows.loc[group.index, "unit"] = common
        rows.loc[group.index, "value"] = (group["value"] * factor).round(6)
    return rows


def with_statistics(rows: pd.DataFrame) -> pd.DataFrame:
    summed = rows["variable"].str.fullmatch(r"rain|sunshine|.*_(sum|hours|duration)|et0_.*")
    return rows.assign(statistic=summed.map({True: "sum", False: "mean"}))


def _conversion(variable: str, unit: str) -> tuple[str, float]:
    if unit in _BILLIONTHS and variable in _GRAMS_A_MOLE:
        return _CONCENTRATION, _BILLIONTHS[unit] * _GRAMS_A_MOLE[variable] / _LITRES_A_MOLE
    return _UNITS.get(unit, (unit, 1))
