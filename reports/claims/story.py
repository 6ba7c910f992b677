"""What is told of one disease: what is happening, where, to whom, and what comes next."""

from dataclasses import dataclass
from typing import Literal

from reports.claims.counts import Counts, History, counts_of, history_of
from reports.claims.outlook import Outlook, outlook_of
from reports.claims.people import Severity, Testing, Who, severity, testing, who
from reports.claims.size import Size, size_of
from reports.claims.state import State
from reports.figures.caseload import Caseload
from reports.figures.scope import MONTHS_AHEAD, Scope
from reports.figures.track_record import TrackRecord
from reports.figures.weeks import LatestWeeks
from reports.masking.groups import Breakdown


@dataclass(frozen=True)
class Turn:
    """The latest weeks go another way than the month did."""

    weeks: int
    month: int


@dataclass(frozen=True)
class Story:
    disease: str
    state: State | None  # None if it is on alert nowhere
    counts: Counts
    reporting: int  # of the subject's places
    size: tuple[Size, ...]
    turn: Turn | None
    who: tuple[Who, ...]
    severity: tuple[Severity, ...]
    testing: Testing | None
    outlook: Outlook | None
    no_forecast: Literal["withheld", "outrun", "none"] | None
    history: History
    weeks: LatestWeeks | None
    breakdowns: tuple[Breakdown, ...]


def story_of(scope: Scope, track: TrackRecord, subject: Caseload, state: State | None = None) -> Story:
    members, outrun = subject.members, track.is_outrun(subject.members)
    coming = [] if outrun else scope.forecast(members)
    withheld = not scope.mask.not_forecast.isdisjoint(members)
    # Under a year of counts says little about the next.
    drawn = coming[:MONTHS_AHEAD] if subject.months_known < 12 else coming
    # Beside an alert by deaths, the ages of the cases would be taken for those of the dead.
    by_deaths = state and state.reason == "deaths"
    weekly = scope.weekly_trend(subject)
    return Story(
        disease=members[0].disease,
        state=state,
        counts=counts_of(scope, subject),
        reporting=len(scope.reporting(members)),
        size=tuple(
            size_of(scope, subject, state.reason, state.threshold) if state else size_of(scope, subject)
        ),
        turn=Turn(weekly, subject.trend) if weekly not in (0, subject.trend) else None,
        who=() if by_deaths else tuple(who(scope, subject)),
        severity=tuple(severity(scope, subject)),
        testing=testing(scope, subject),
        outlook=outlook_of(scope, track, subject) if coming else None,
        no_forecast=None if coming else "outrun" if outrun else "withheld" if withheld else "none",
        history=history_of(scope, subject, drawn),
        weeks=weeks if (weeks := scope.weeks(subject)) and weeks.told else None,
        breakdowns=tuple(scope.breakdowns(subject)),
    )
