"""Why something is on alert, and what to verify first. None of it is clinical advice."""

from collections.abc import Collection

from forecasting.alerts.levels import Level
from reports.content.caseload import Caseload
from reports.content.findings import Finding
from reports.content.scope import Scope
from reports.language import Words

FEW_CASES = 20
SUDDEN_RATIO = 3
MANY_REGIONS = 4


def level_name(words: Words, level: Level) -> str:
    names = words.say("Normal"), words.say("Raised"), words.say("On alert"), words.say("Epidemic")
    return words.say("Not known") if level == Level.UNKNOWN else names[level]


def reason_name(words: Words, reason: str) -> str:
    return {
        "watch_list": words.say("Every case matters"),
        "first_cases": words.say("Reported for the first time"),
        "long_absent": words.say("Back after a long absence"),
        "above_usual": words.say("Above the usual range"),
        "rapid_rise": words.say("Far above recent months"),
        "threshold": words.say("Above the set threshold"),
        "deaths": words.say("More deaths than usual"),
        "widespread": words.say("On alert in many places"),
    }[reason]


def why(words: Words, finding: Finding) -> str:
    return if_complete(words, reason_name(words, finding.reason), finding.probable)


def if_complete(words: Words, reason: str, probable: bool) -> str:
    return words.say("{reason} (expected once reports are in)", reason=reason) if probable else reason


def verify_first(scope: Scope, caseload: Caseload, reasons: Collection[str], regions: int = 1) -> str:
    """Nothing that the data already shows."""
    words = scope.words
    if "watch_list" in reasons or ({"long_absent", "first_cases"} & set(reasons) and regions == 1):
        return words.say("Laboratory confirmation, and where the patients were exposed")
    if "deaths" in reasons and regions == 1:
        return words.say("That the deaths are confirmed, and belong to this month")
    if regions >= MANY_REGIONS and scope.share(caseload, "cases", "tests"):
        return words.say("Whether the case definition has changed")
    if regions >= MANY_REGIONS:
        return words.say("Whether testing or the case definition has changed")
    if caseload.now < FEW_CASES:
        return words.say("Whether the cases are linked by place or time")
    if caseload.trend > 0 and caseload.expected >= SUDDEN_RATIO * caseload.completed.last_month.value:
        return words.say("That the jump is not duplicates or a batch of late reports")
    if scope.has_ages(caseload):
        return words.say("Whether the extra cases have a place or an exposure in common")
    return words.say("Which places and age groups have the extra cases")
