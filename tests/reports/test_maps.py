import json
import re

import numpy as np
import pandas as pd
import pytest

from casecast.setup.simulation import DISTRICTS, boundaries
from etl.boundaries import read_boundaries
from etl.errors import SourceError
from forecasting.data.hierarchy import Hierarchy, Place
from reports.render.maps import Atlas
from tests.support.alerts import panel_from
from tests.support.bulletins import (
    MONTH,
    alert,
    assessed,
    draft_of,
    make_facts,
    newest_pdf,
    page_text,
    pdf_text,
    steady,
)
from tests.support.workspaces import make_workspace

EPIDEMIC, USUAL, UNKNOWN = "#9c3403", "#e3f0e4", "#b4bac1"


def square(x, y=0, side=1):
    return [[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]


def geojson(path, *names):
    features = [
        {
            "properties": {"country": "X", "NAME_1": name},
            "geometry": {"type": "Polygon", "coordinates": [square(x)]},
        }
        for x, name in enumerate(names)
    ]
    point = {"properties": None, "geometry": {"type": "Point", "coordinates": [0, 0]}}
    path.write_text(json.dumps({"features": [*features, point]}, ensure_ascii=False), encoding="utf-8-sig")
    return path


def outlines(*names):
    return {name: [np.array(square(x), float)] for x, name in enumerate(names)}


def shapes_by_colour(draft, title="levels in"):
    drawing = draft.pages.split(title)[1].split("</svg>")[0]
    return {colour: path.count("M") for path, colour in re.findall(r'd="(.*?)" fill="(.*?)"', drawing)}


def outlines_of(path, regions, renames):
    return read_boundaries(path, Hierarchy(places=dict.fromkeys(regions, Place("region"))), renames).outlines


def test_names_match_whatever_their_accents_and_may_be_renamed_and_merged(tmp_path):
    path = geojson(tmp_path / "map.json", "Đắk Lắk", "BA RIA–VUNG TAU", "Old", "Coast", "Abroad")
    found = outlines_of(path, ["Dak Lak", "Ba Ria - Vung Tau", "Coast", "Hills"], {"old": "Coast"})
    assert {name: len(rings) for name, rings in found.items()} == {
        "Dak Lak": 1,
        "Ba Ria - Vung Tau": 1,
        "Coast": 2,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\xff", "not a GeoJSON"),
        (b'{"type": "Topology", "arcs": []}', "not a GeoJSON"),
        (b'{"features": [{"geometry": {"type": "Polygon", "coordinates": [[1, 2]]}}]}', "not a GeoJSON"),
        (b'{"features": []}', "no polygons"),
    ],
)
def test_a_file_that_is_no_map_is_named(tmp_path, content, message):
    (tmp_path / "map.json").write_bytes(content)
    with pytest.raises(SourceError, match=f"map.json .*{message}"):
        outlines_of(tmp_path / "map.json", ["A"], {})


@pytest.mark.parametrize(("name", "panel"), [("brazil_states", "brazil"), ("vietnam_provinces", "vietnam")])
def test_real_boundaries_match_every_region(shared, name, panel):
    regions = set(pd.read_csv(shared / f"benchmark/panels/{panel}.csv")["region"])
    assert outlines_of(shared / f"maps/{name}.geojson", regions, {}).keys() == regions


def test_the_demo_has_a_boundary_for_each_district(tmp_path):
    (tmp_path / "map.json").write_text(boundaries())
    assert outlines_of(tmp_path / "map.json", DISTRICTS, {}).keys() == DISTRICTS.keys()


@pytest.mark.parametrize(
    "rings",
    [[square(0), square(1), square(40, side=0.01)], [square(179), square(-180)]],
    ids=["island", "180°"],
)
def test_neither_a_far_island_nor_the_date_line_shrinks_the_map(rings):
    first, *others = (np.array(ring, float) for ring in rings)
    atlas = Atlas({"A": [first], "B": others})
    assert atlas.width / atlas.height == pytest.approx(2, abs=0.01)


def test_a_map_shows_what_is_unusual_rather_than_large_and_only_the_audiences_regions():
    sizes = {"City": (9000, 9000), "Village": (5, 60), "Town": (200, 200), "Lost": (9, 9)}
    tables = (steady("X", now, level=usual, region=name) for name, (usual, now) in sizes.items())
    facts = assessed(panel_from(pd.concat(tables)), MONTH)
    draft = draft_of(facts, outlines=outlines("City", "Village", "Town"))
    assert shapes_by_colour(draft) == {USUAL: 2, EPIDEMIC: 1}
    assert "Not on the map, for lack of a boundary: Lost." in page_text(draft)
    part = draft_of(facts, outlines=outlines("City", "Village", "Town"), regions=["City", "Town"])
    assert shapes_by_colour(part) == {USUAL: 2}
    assert EPIDEMIC in draft_of(facts).pages.split("Place by place")[1].split("Village")[1].split("</tr>")[0]


def test_b4_the_second_map_and_its_list_say_which_places_may_be_on_alert_next():
    chances = {"A": 0.02, "B": 0.3, "C": 0.8}
    rows = [
        alert("X", None, region=name, level="normal", episode=None, chance_next=one)
        for name, one in chances.items()
    ]
    facts = make_facts(*(steady("X", region=name) for name in chances), alerts=rows)
    mapped = draft_of(facts, outlines=outlines(*chances))
    assert shapes_by_colour(mapped, "chance of alert level") == {"#f3f5f7": 1, "#aaa3d0": 1, "#45207e": 1}
    for draft in mapped, draft_of(facts):
        assert re.search("January to March.* Chance C 80% B 30% ", page_text(draft))
        assert "X in C, a chance of 80%" in draft.text


def test_a_masked_count_looks_the_same_on_the_map_whatever_it_is():
    def drawn(small):
        counts = {"A": 40, "B": 50, "C": small}
        tables = (steady("HIV", now, level=40, region=name) for name, now in counts.items())
        return draft_of(assessed(panel_from(pd.concat(tables)), MONTH), outlines=outlines(*counts))

    assert drawn(1) == drawn(4)
    assert shapes_by_colour(drawn(1))[UNKNOWN] == 1


def test_the_command_reports_names_that_did_not_match_and_outlives_a_bad_file(casecast, tmp_path):
    cases = pd.concat(
        steady("X", region=name, level=10 + 7 * at) for at, name in enumerate(["A", "B", "Hills"])
    )
    folder = make_workspace(
        tmp_path, cases, settings='[regions]\nboundaries = "map.json"\n[bulletin]\npanels = 0'
    )
    geojson(folder / "map.json", "a", "b", "The Hills")
    assert "No boundary is named Hills." in casecast("run", "-w", folder).err
    assert "≥75%" in pdf_text(newest_pdf(folder))
    assert "No boundary is named Hills" in casecast("check", "-w", folder).err
    (folder / "map.json").write_text("{")
    assert "map.json is not a GeoJSON" in casecast("check", "-w", folder, code=1).err
    assert "no maps: map.json is not a GeoJSON" in casecast("report", "-w", folder, code=1).err
    assert "≥75%" not in pdf_text(newest_pdf(folder))
    geojson(folder / "map.json", "a", "b", "Hills")
    shapes = json.loads((folder / "map.json").read_bytes())
    shapes["features"][0]["geometry"] = {"type": "Polygon", "coordinates": [[[0, 0], [1e308, 0], [1, 1]]]}
    (folder / "map.json").write_text(json.dumps(shapes))
    assert "no maps: map.json has a point beyond" in casecast("report", "-w", folder, code=1).err
    assert "Hills" in pdf_text(newest_pdf(folder))
