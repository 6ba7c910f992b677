from pydantic import BaseModel


class ForecastSettings(BaseModel):
    models: tuple[str, ...] = ()
    workers: int | None = None


class ForecastSections(BaseModel):
    forecast: ForecastSettings = ForecastSettings()
