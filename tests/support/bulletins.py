"""Reading bulletins, and making them from facts that a test states itself."""

import html
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
from pypdf import PdfReader

from forecasting.alerts.levels import Level
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import cut
from forecasting.data.snapshot import Lineage, Snapshot
from reports.audiences import readers_of
from reports.claims.bulletin import MOST_EVENTS
from reports.compose import Additions, Composer
from reports.editor import EditorFile
from reports.masking.audience import seen_by
from reports.settings import Action, Audience, BulletinSections, BulletinSettings
from tests.support.alerts import alerts_of, signals_of
from tests.support.files import archive_of
from tests.support.workspaces import case_table
from warehouse.results.editions import Facts

MONTH = pd.Period("2023-12", "M")
KEYS = ["region", "disease"]
INVENTED = ["X", "Small"]  # diseases whose small counts the tests read
RANGES = {"lower95": 0.5, "lower80": 0.7, "lower50": 0.9, "upper50": 1.1, "upper80": 1.3, "upper95": 1.5}
COLUMNS = {
    "revisions": [*KEYS, "month", "earlier", "cases"],
    "fits": [*KEYS, "message", "fallback"],
    "forecasts": [*KEYS, "origin", "horizon", "month", "median", *RANGES],
    "contributions": [*KEYS, "horizon", "driver", "kind", "contribution"],
    "driver_skill": [*KEYS, "driver", "verdict", "improvement", "kind", "kind_verdict", "kind_improvement"],
    "driver_values": [*KEYS, "driver", "horizon", "first_month", "last_month", "value", "usual", "effect"],
    "alerts": [
        *(*KEYS, "level", "reason", "episode", "rank", "probable", "threshold"),
        *("high_year", "note", "chance_next", "levels"),
    ],
    "falls": [*KEYS, "status"],
    "thresholds": [*KEYS, "month", "method", "threshold", "chance"],
    "sources": ["source", "failed", "attribution", "kind"],
    "nowcasts": [*KEYS, "horizon", "month", "reported", "median", *RANGES, "basis"],
    "weeks": [*KEYS, "start", "cases", "share"],
    "units": ["variable", "unit"],
}


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def pdf_text(path):
    return " ".join(pdf_pages(path))


def page_text(draft):
    """What the pages say, without the cost of a PDF."""
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]+>", " ", draft.pages)).split())


def alert(disease, reason="above_usual", *, region="North", level="alert", episode="new", rank=1, **more):
    rest = {"probable": False, "threshold": 123, "high_year": False, "note": None, "chance_next": np.nan}
    levels = [0] * 11 + [0 if reason == "deaths" else Level.of(level)]
    return region, disease, level, reason, episode, rank, *(rest | more).values(), levels


def forecast(disease, medians, *, region="North", origin=MONTH):
    return [
        (region, disease, origin, step, origin + step, median, *(round(median * f) for f in RANGES.values()))
        for step, median in enumerate(medians, start=1)
    ]


def snapshot_of(cases, drivers=(), lags=None, totals=()):
    return archive_of(cases, drivers, lags, totals=totals).latest(MONTH).alone()


def make_facts(*tables, drivers=(), lags=None, totals=(), **rows):
    """From tables like `case_table`'s, and rows with the columns above."""
    snapshot = snapshot_of(pd.concat(tables, ignore_index=True).dropna(subset="cases"), drivers, lags, totals)
    return facts_from(snapshot, **rows)


def facts_from(snapshot, **rows):
    frames = {name: pd.DataFrame(rows.get(name, []), columns=columns) for name, columns in COLUMNS.items()}
    frames = {
        name: frame.astype({column: "period[M]" for column in ("month", "origin") if column in frame})
        for name, frame in frames.items()
    }
    return Facts(snapshot, 1, **frames)


def assessed(panel, month, **settings):
    """The facts of a panel without totals, with the alerts that it really has in that month."""
    known = cut(panel, pd.Period(month, "M"))
    lineage = (Lineage("cases", frozenset(), datetime(2024, 1, 10)),) * len(known.series)
    never = np.zeros(known.cases.shape, bool)
    snapshot = Snapshot(1, known, Hierarchy(), lineage, known.population, never, never)
    alerts = alerts_of(known, **settings).assign(probable=False, threshold=lambda rows: rows["alert_limit"])
    falls = signals_of(known).query("method == 'disruption' and status in ('new', 'ongoing')")
    return replace(facts_from(snapshot), alerts=alerts, falls=falls)


def headings(draft):
    return [line[3:] for line in draft.text.splitlines() if line[1:3] == ". "]


def steady(disease, *last, level=100, **where):
    return case_table([level] * (48 - len(last)) + list(last), disease=disease, **where)


def composer_of(facts, *, editor=None, settings=None, outlines=None, actions=(), **audience):
    reader = Audience(name="Office", **audience)
    hierarchy = facts.snapshot.hierarchy
    (reader,) = readers_of(BulletinSections(audiences=[reader]), hierarchy, {})
    chosen = BulletinSettings(**{"not_sensitive": INVENTED} | (settings or {})).for_names(hierarchy)
    reader = reader.model_copy(update={"language": audience.get("language") or chosen.language})
    edits, advice = EditorFile.model_validate(editor or {}), [Action(**one) for one in actions]
    return Composer(
        seen_by(facts, reader, chosen), reader, chosen, Additions(edits, advice, outlines or {}, None)
    )


def draft_of(facts, *, most_events=MOST_EVENTS, **options):
    return composer_of(facts, **options).draft(most_events)


def newest_pdf(folder):
    return max(folder.glob("bulletins/*/*.pdf"), key=lambda path: path.stat().st_mtime_ns)


def page_one(folder):
    return " ".join(PdfReader(newest_pdf(folder)).pages[0].extract_text().split())


def headline_cases(folder):
    """The month's cases in the PDF: the sum of its table of diseases, or the one disease's figure."""
    text = pdf_text(newest_pdf(folder))
    if "All diseases" in text:
        table, diseases = text.split("Two years")[1], newest_csv(folder).query("summed")["disease"].unique()
        level = r"Normal|No alert|Below usual|Raised|On alert|Epidemic|new|growing|alert in \d+ \w+|–"
        rows = (re.search(rf"(?i){re.escape(one)}(?: ?(?:{level}))+ ?([\d,]+)", table) for one in diseases)
        figures = [row[1] for row in rows if row]
    else:
        figures = re.findall(r"Cases, \w+ \d{4} ?([\d,]+)", text)[-1:]
    assert figures
    return sum(int(figure.replace(",", "")) for figure in figures)


def newest_csv(folder):
    return pd.read_csv(newest_pdf(folder).with_suffix(".csv"))
