"""Reading bulletins, and making them from facts that a test states itself."""

import html
import re

import numpy as np
import pandas as pd
from pypdf import PdfReader

from reports.compose import compose
from reports.editor import EditorFile
from reports.facts import Facts
from reports.settings import Audience, BulletinSettings
from reports.totals import Totals, find_totals

MONTH = pd.Period("2023-12", "M")
KEYS = ["region", "disease"]
RANGES = {"lower95": 0.5, "lower80": 0.7, "lower50": 0.9, "upper50": 1.1, "upper80": 1.3, "upper95": 1.5}
COLUMNS = {
    "revisions": [*KEYS, "month", "earlier", "cases"],
    "fits": [*KEYS, "message", "fallback"],
    "forecasts": [*KEYS, "origin", "horizon", "month", "median", *RANGES],
    "contributions": [*KEYS, "horizon", "driver", "kind", "contribution"],
    "drivers": ["region", "variable", "month", "kind", "value", "source"],
    "driver_skill": [*KEYS, "driver", "helped"],
    "signals": [*KEYS, "method", "observed", "upper", "status", "score"],
    "thresholds": [*KEYS, "month", "threshold", "chance"],
    "sources": ["source", "failed", "attribution", "kind"],
}


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def pdf_text(path):
    return " ".join(pdf_pages(path))


def page_text(draft):
    """What the pages say, without the cost of a PDF."""
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]+>", " ", draft.pages)).split())


def signal(disease, method, *, region="North", status="new", score=1.0, observed=130, upper=123):
    return region, disease, method, observed, upper, status, score


def forecast(disease, medians, *, region="North", origin=MONTH):
    return [
        (region, disease, origin, step, origin + step, median, *(round(median * f) for f in RANGES.values()))
        for step, median in enumerate(medians, start=1)
    ]


def make_facts(*tables, lags=None, **rows):
    """From tables like `case_table`'s, and rows with the columns above."""
    cases = pd.concat(tables, ignore_index=True).dropna(subset="cases")
    defaults = {"deaths": np.nan, "population": np.nan, "flag": None, "source": "cases"}
    defaults |= dict.fromkeys(["region_total", "disease_total", "estimated"], False)
    cases = cases.assign(
        **{k: v for k, v in defaults.items() if k not in cases}, known_at=pd.Timestamp("2024-01-09")
    )
    frames = {name: pd.DataFrame(rows.get(name, []), columns=columns) for name, columns in COLUMNS.items()}
    frames = {
        name: frame.astype({column: "period[M]" for column in ("month", "origin") if column in frame})
        for name, frame in (frames | {"cases": cases}).items()
    }
    totals = Totals(*(find_totals(frames["cases"], over, {}, search=True) for over in KEYS))
    return Facts(month=MONTH, version=1, totals=totals, lags=lags or {}, **frames)


def draft_of(facts, *, editor=None, settings=None, **audience):
    """Without panels unless the settings ask for them, since charts take most of the time."""
    reader = Audience(name="Office", **audience)
    chosen = BulletinSettings(**{"panels": 0} | (settings or {}))
    return compose(facts.seen_by(reader), reader, chosen, EditorFile.model_validate(editor or {}))
