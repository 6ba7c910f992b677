"""Whatever happens to the exports, every output agrees with a plain sum of the truth."""

import shutil
from operator import methodcaller

import pytest

from tests.support.bulletins import headline_cases, newest_csv
from tests.support.clock import clock_off_by
from tests.support.country import LINES, Country
from tests.support.workspaces import query
from tests.support.world import EVENTS, World

BY_MONTH = "select strftime(month, '%Y-%m'), sum(cases) from cases where not is_total group by all"
OF_THE_MONTH = (
    "select * exclude (issued, version, fit_id) from forecasts where origin = ? order by all",
    "select * exclude (version) from thresholds where origin = ? order by all",
    # That method compares with what was issued the month before, which a fresh workspace never issued.
    "select * exclude (version) from signals where month = ? order by all",
    "select * exclude (version, chance_next) from alerts where month = ? order by all",
)


@pytest.mark.parametrize(
    ("seed", "events"),
    [
        pytest.param(0, [World.month_with_a_late_region, World.revision], id="usual"),
        pytest.param(1, EVENTS, id="all", marks=pytest.mark.slow),
    ],
)
def test_outputs_agree_with_the_truth_and_a_corrected_workspace_with_a_fresh_one(
    casecast, run_forecast, tmp_path, seed, events
):
    world, story = World(seed), []
    folder = world.write(tmp_path / "lived")
    casecast("run", "-w", folder)
    for step, event in enumerate(world.random.permutation(events)):
        month = world.month
        world.happen(event)
        story.append(event.__name__)
        written = sorted(folder.glob("bulletins/*/*.pdf"))
        if world.slip:
            casecast("run", "-w", world.write(folder, slipped=True), code=1)
            casecast("status", "-w", folder, code=1)
        if world.store_lost:
            shutil.rmtree(folder / "store")
            casecast("run", "-w", world.write(folder), code=1)
            casecast("recover", "-w", folder)
        assert sorted(folder.glob("bulletins/*/*.pdf")) == written, story
        with clock_off_by(world.clock):
            casecast("run", "-w", world.write(folder), *["--correct"] * (world.month == month))
        truth = world.reported.groupby("month")["cases"].sum()
        assert dict(query(folder, BY_MONTH)) == truth.rename(str).to_dict(), story
        assert headline_cases(folder) == truth.iloc[-1], story
        assert newest_csv(folder).query("summed")["cases"].sum() == truth.iloc[-1], story

        if world.month == month:
            fresh = world.write(tmp_path / f"fresh-{step}")
            run_forecast(fresh)
            counts = "select * exclude (known_at) from cases order by all"
            assert query(folder, counts) == query(fresh, counts), story
            for view in OF_THE_MONTH:
                assert query(folder, view, month.start_time) == query(fresh, view, month.start_time), story


MONTHS = "new_month", "late_district", "late_district", "birth", "move", "moving_window", "revision"
BY_PARENT = """
    select strftime(month, '%Y-%m'), sum(cases) from cases
    where region = ? and not disease_total group by all
"""
PATHS_OF = """
    select disease, month, path, sum(cases) from forecast_paths
    where origin = ? and month > origin and region in (select region from regions where {})
    group by all order by all
"""
# What the paths give for the origin's own month, and what `nowcasts` does.
ESTIMATES = """
    select region, disease, any_value(nowcasts.median), median(cases)
    from nowcasts join forecast_paths using (region, disease, origin, month) join regions using (region)
    where origin = ? and month = origin and level = 'district' and disease <> 'Fevers' group by all
"""


@pytest.mark.parametrize(
    ("seed", "months", "lines"),
    [
        pytest.param(0, ["late_district"], ["merger"], id="usual"),
        pytest.param(1, MONTHS, LINES, id="all", marks=pytest.mark.slow),
    ],
)
def test_nested_places_agree_with_the_truth_while_settings_come_and_go(
    casecast, tmp_path, seed, months, lines
):
    country, story = Country(seed), []
    events = [*map(methodcaller, months), *(methodcaller("toggle", line) for line in [*lines, *lines])]
    casecast("run", "-w", folder := country.write(tmp_path / "lived"))
    for event in country.random.permutation(events):
        month = country.month
        event(country)
        story.append(event)
        casecast("run", "-w", country.write(folder), *["--correct"] * (country.month == month))
        rows, origin = country.counted, country.month.start_time
        truth = rows.groupby("month")["cases"].sum().rename(str)
        assert dict(query(folder, BY_MONTH)) == dict(query(folder, BY_PARENT, "Land")) == truth.to_dict(), (
            story
        )
        for province, own in rows.groupby("province"):
            in_sql = dict(query(folder, BY_PARENT, province))
            assert in_sql == own.groupby("month")["cases"].sum().rename(str).to_dict(), story
            of_parts = query(folder, PATHS_OF.format(f"parent = '{province}'"), origin)
            assert query(folder, PATHS_OF.format(f"region = '{province}'"), origin) == of_parts != [], story
        nation, districts = (PATHS_OF.format(f"level = '{level}'") for level in ("country", "district"))
        assert query(folder, nation, origin) == query(folder, districts, origin), story
        assert (estimates := query(folder, ESTIMATES, origin))
        assert [row for row in estimates if abs(row[2] - row[3]) > 2] == [], story
        assert headline_cases(folder) == truth.iloc[-1], story
        assert newest_csv(folder).query("summed")["cases"].sum() == truth.iloc[-1], story

    for command in "ingest", "publish":
        casecast(command, "-w", fresh := country.write(tmp_path / "fresh", whole=True))
    for view in "select * exclude (known_at, settled) from cases order by all", "from regions order by all":
        assert query(folder, view) == query(fresh, view), story
