"""casecast.toml: each package's sections, composed and validated."""

from typing import Self

from pydantic import ConfigDict, model_validator

from casecast.outputs.settings import Dhis2Output, Output, OutputSections
from casecast.schedule import ScheduleSections
from etl.settings import DataSections
from forecasting.alerts.settings import SignalSections
from forecasting.engine.identity import digest
from forecasting.settings import ForecastSections
from reports.mail.settings import MailSections
from reports.settings import Audience, BulletinSections


class Settings(
    DataSections,
    ForecastSections,
    SignalSections,
    BulletinSections,
    MailSections,
    OutputSections,
    ScheduleSections,
):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def submitted(self) -> tuple[str, ...]:
        return tuple(source.name for source in self.sources if source.kind == "forecasts")

    def output_key(self, output: Output) -> str:
        """Changes with whatever in the settings decides what the output gets."""
        masked = self.bulletin.masked_for(Audience(name=output.name, internal=output.internal))
        return digest([output.model_dump(exclude={"key_env"}), masked.model_dump()])

    @model_validator(mode="after")
    def _no_output_overwrites_counts(self) -> Self:
        # Whatever the addresses say, since one server can have several.
        written = {
            one for output in self.outputs if isinstance(output, Dhis2Output) for one in output.written
        }
        for source in self.sources:
            if both := written.intersection(source.elements_read):
                raise ValueError(
                    f"outputs: the source {source.name!r} reads the data element {min(both)}; "
                    "forecasts need elements of their own"
                )
        return self
