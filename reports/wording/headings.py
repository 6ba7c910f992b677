"""A story's heading: what stands how, where, and which way it is going."""

import re

from forecasting.alerts.levels import Level
from reports.claims.state import PLACES_NAMED, State
from reports.claims.story import Story
from reports.wording.language import Words
from reports.wording.naming import Naming

# English names that take "are". Measles, mumps, rabies and the like do not.
PLURAL = (
    r"\b(infections|diseases|fevers|illnesses|cases|bites|stings|poisonings|viruses|syndromes|admissions)$"
)


def heading(naming: Naming, story: Story, *, brief: bool = False) -> str:
    """Without a last full stop. A `brief` one has a single sentence."""
    words, state, disease = naming.words, story.state, naming.disease(story.disease)
    if not state:
        return naming.title(story.counts.members)
    if state.reason == "watch_list" and state.level < Level.EPIDEMIC:
        return words.labelled(
            naming.located(story.disease, naming.regions(state.places)),
            naming.cases_and_deaths(story.counts.now),
        )
    if re.search(PLURAL, re.sub(r" \(.*", "", disease).lower()):
        told = words.say("{disease} are {state}", disease=disease, state=verdict(naming, state))
    else:
        told = words.say("{disease} is {state}", disease=disease, state=verdict(naming, state))
    further = "" if brief else _further_places(naming, state)
    return words.paragraph([words.sentence(told), words.opening(further)]) if further else told


def verdict(naming: Naming, state: State, *, brief: bool = False) -> str:
    """`epidemic in North, and rising`. A `brief` one counts the places, if they are several."""
    words, told = naming.words, _level(naming.words, state)
    if state.overall and not naming.place:
        told = words.say("{state} overall", state=told)
    elif state.overall:
        told = words.say("{state} in {places}", state=told, places=naming.place)
    elif naming.several_regions and brief:
        told = words.say(
            "{state} in {places}", state=told, places=naming.few_or_counted(state.epidemic or state.places)
        )
    elif naming.several_regions:
        told = words.say(
            "{state} in {places}", state=told, places=naming.regions(state.epidemic or state.places)
        )
        lesser = [one for one in state.places if state.epidemic and one not in state.epidemic]
        if len(state.places) > PLACES_NAMED + 1:  # one of many is named only if it has the most extra cases
            lesser = [one for one in lesser if one == state.places[0]]
        if lesser:
            also = words.say(
                "{state} in {places}", state=words.say("on alert"), places=naming.regions(lesser)
            )
            told = words.say("{first} and {second}", first=told, second=also)
    if state.trend > 0:
        return words.say("{reason}, and rising", reason=told)
    return words.say("{reason}, but falling", reason=told) if state.trend else told


def _level(words: Words, state: State) -> str:
    if state.level == Level.EPIDEMIC:
        told = words.say("still epidemic") if state.as_before else words.say("epidemic")
    elif state.lasting:
        told = words.say("still on alert") if state.as_before else words.say("on alert")
    else:
        told = {
            "first_cases": words.say("reported for the first time"),
            "long_absent": words.say("back after a long absence"),
            "rapid_rise": words.say("far above recent months"),
            "threshold": words.say("above the set threshold"),
            "deaths": words.say("causing more deaths than usual"),
        }.get(state.reason, words.say("on alert"))
    return words.say("probably {state}", state=told) if state.probable else told


def _further_places(naming: Naming, state: State) -> str:
    words = naming.words
    if state.lasting and state.fresh:
        return words.say("new or growing in {places}", places=naming.regions(state.fresh))
    if state.overall and state.epidemic and state.level < Level.EPIDEMIC:
        return words.say(
            "{state} in {places}", state=words.say("epidemic"), places=naming.regions(state.epidemic)
        )
    if state.overall and state.places:
        return words.say("worst hit: {places}", places=naming.regions(state.worst))
    return ""
