"""Clients of public data services."""

# The value of `service` in [[sources]], and the subclass of Source that it names, as "module:Class".
SERVICES: dict[str, str] = {
    "dhis2": "etl.services.dhis2:Dhis2",
    "open-meteo": "etl.services.open_meteo:Weather",
    "nasa-power": "etl.services.nasa_power:NasaPower",
    "open-meteo-air": "etl.services.open_meteo:AirQuality",
    "openaq": "etl.services.openaq:OpenAq",
    "oecd": "etl.services.oecd:Oecd",
    "world-bank": "etl.services.world_bank:WorldBank",
    "wikimedia": "etl.services.wikimedia:Wikimedia",
}
