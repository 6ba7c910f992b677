"""casecast.toml: each package's sections, composed and validated."""

from pydantic import ConfigDict

from casecast.schedule import ScheduleSections
from etl.settings import DataSections
from forecasting.alerts.settings import SignalSections
from forecasting.settings import ForecastSections
from reports.mail.settings import MailSections
from reports.settings import BulletinSections


class Settings(
    DataSections, ForecastSections, SignalSections, BulletinSections, MailSections, ScheduleSections
):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def submitted(self) -> tuple[str, ...]:
        return tuple(source.name for source in self.sources if source.kind == "forecasts")
