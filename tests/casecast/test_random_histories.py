"""Whatever happens to the exports, every output agrees with a plain sum of the truth."""

import shutil

import pytest

from tests.support.bulletins import headline_cases, newest_csv
from tests.support.clock import clock_off_by
from tests.support.workspaces import query
from tests.support.world import EVENTS, World

BY_MONTH = "select strftime(month, '%Y-%m'), sum(cases) from cases where not is_total group by all"
OF_THE_MONTH = (
    "select * exclude (issued, version, fit_id) from forecasts where origin = ? order by all",
    "select * exclude (version) from thresholds where origin = ? order by all",
    # That method compares with what was issued the month before, which a fresh workspace never issued.
    "select * exclude (version) from signals where month = ? and method <> 'above_forecast' order by all",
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
