"""Three districts with malaria and no cholera, whose bulletins go to a real SMTP server."""

import re

import numpy as np
import pandas as pd

from tests.support.mail import mail_settings
from tests.support.workspaces import make_workspace, query

READER, OPERATOR = "director@example.org", "operator@example.org"
DISTRICTS = "Kelby", "Marsh", "Norwick"
FORECAST = '[forecast]\nmodels = ["seasonal_naive"]\nhorizon = 1\nworkers = 1\n'


def export(last="2023-06", *, diseases=(("Malaria", 200), ("Cholera", 0)), regions=DISTRICTS, seed=0):
    months = pd.period_range("2020-01", "2023-12", freq="M").astype(str)
    index = pd.MultiIndex.from_product(
        [regions, dict(diseases), months], names=["region", "disease", "month"]
    )
    rows = index.to_frame(index=False)
    rows["cases"] = np.random.default_rng(seed).poisson(rows["disease"].map(dict(diseases)))
    return rows[rows["month"] <= last].reset_index(drop=True)


def changed(rows, where, **values):
    """A copy with other values where the query holds. A function gets the old ones."""
    rows, chosen = rows.copy(), rows.eval(where)
    for column, value in values.items():
        rows.loc[chosen, column] = value(rows.loc[chosen, column]) if callable(value) else value
    return rows.groupby(["region", "disease", "month"], as_index=False)["cases"].sum()


class Province:
    def __init__(self, folder, casecast, inbox):
        self.folder, self.casecast, self.inbox = folder, casecast, inbox
        self.settings, self.in_source, self.drop_folder = "", "", False

    def run(self, cases, *options, code=0):
        return self.casecast("run", "-w", self.write(cases), *options, code=code).text

    def review(self, cases):
        """A run up to the point where the month is held or not."""
        self.casecast("ingest", "-w", self.write(cases))
        self.casecast("review", "-w", self.folder)

    def write(self, cases):
        common = f'[schedule]\noperator = ["{OPERATOR}"]\nmonths_behind = 12\n[bulletin]\npanels = 0\n'
        settings = f"{self.settings}\n{common}{mail_settings(self.inbox.port, to=[READER])}"
        make_workspace(self.folder, cases, forecast=f"{self.in_source}\n{FORECAST}", settings=settings)
        if self.drop_folder:
            (self.folder / "drop").mkdir(exist_ok=True)
            (self.folder / "cases.csv").rename(self.folder / "drop" / f"cases-{cases['month'].max()}.csv")
            toml = self.folder / "casecast.toml"
            toml.write_text(toml.read_text().replace('"cases.csv"', '"drop"'))
        return self.folder

    def status(self):
        """Its complaints, apart from the one that these months of long ago are overdue."""
        lines = self.casecast("status", "-w", self.folder, code=None).err.splitlines()
        return "\n".join(line for line in lines if not re.search("are overdue|need attention", line)).strip()

    def follow_advice(self):
        self.settings += "\n" + "\n".join(re.findall(r'(?m)^(?:\[.*\]|".*" = ".*")$', self.notices[-1]))

    def mails(self, address):
        return [message for recipient, message in self.inbox.received if recipient == address]

    @property
    def notices(self):
        return [message.get_content().replace("\r", "") for message in self.mails(OPERATOR)]

    @property
    def mailed_months(self):
        names = (next(message.iter_attachments()).get_filename() for message in self.mails(READER))
        return [re.search(r"\d{4}-\d\d", name)[0] for name in names]

    def cases_in_sql(self):
        return query(self.folder, "select sum(cases) from cases where not is_total")[0][0]
