import pytest

from etl.errors import SourceError
from etl.services.open_meteo import FREE_TIER
from etl.source import Region
from tests.support.replay import Reply
from tests.support.service_bodies import open_meteo


def test_recorded_archive(fetch, server, responses):
    server.on("/v1/archive", responses / "open-meteo-archive/daily_tmax_brasilia.json")
    rows = fetch("open-meteo", "2023-02-01", since=2022, variables=["temperature_2m_max"]).drivers
    assert len(rows) == 11
    first = rows.iloc[0]
    assert (f"{first.start:%F}", first.variable, first.value) == ("2022-12-29", "temperature_max", 26.4)


def test_archive_defaults_are_one_model_local_days_and_common_units(fetch, server):
    server.on("/v1/archive", open_meteo(lambda _, day: None if day.day == 2 else 36.0))
    rows = fetch("open-meteo", since=2024).drivers
    (request,) = server.requests
    assert (request["models"], request["timezone"], request["end_date"]) == ("era5", "auto", "2024-02-29")
    assert (request["latitude"], request["longitude"]) == ("12.5", "77.5")
    assert len(rows) == 6 * 58
    assert set(rows[["variable", "value", "unit", "statistic"]].itertuples(index=False)) == {
        ("temperature", 36, "°C", "mean"),
        ("humidity", 36, "%", "mean"),
        ("rain", 36, "mm", "sum"),
        ("wind", 10, "m/s", "mean"),
        ("pressure", 36, "hPa", "mean"),
        ("sunshine", 0.01, "h", "sum"),
    }


def test_calls_are_weighted_by_variables_and_days(fetch, server, clock, caplog):
    server.on("/v1/archive", open_meteo())
    variables = [f"v{n}" for n in range(80)]  # a year of these weighs 209 calls
    fetch("open-meteo", "2024-01-01", since=2021, variables=variables)
    assert clock.waits == [60]
    assert "Keeping to the rate limit" in caplog.text


def test_a_spent_daily_allowance_stops_the_pull(fetch, server, clock):
    FREE_TIER.spent.append((clock.now, 10_000))
    with pytest.raises(SourceError, match="again tomorrow"):
        fetch("open-meteo")
    assert not server.requests


def test_a_paid_key_goes_in_a_header_and_lifts_the_limits(fetch, server, clock, monkeypatch):
    monkeypatch.setenv("CASECAST_OPEN_METEO_KEY", "paid\n")
    server.on("/v1/archive", open_meteo())
    fetch("open-meteo", "2024-01-01", since=2021, variables=[f"v{n}" for n in range(80)])
    assert server.requests[0].headers["X-Api-Key"] == "paid"
    assert not clock.waits


def test_a_429_waits_for_the_minute_but_not_for_the_day(fetch, server, clock, monkeypatch):
    monkeypatch.setattr("etl.services.open_meteo.time", type("Noon", (), {"time": lambda: 43_220}))
    limit = {"error": True, "reason": "Minutely API request limit exceeded."}
    server.on("/v1/archive", Reply(limit, 429), Reply(limit | {"reason": "Daily API request limit."}, 429))
    with pytest.raises(SourceError, match=r"Daily API request limit\. Try again in 720 minutes"):
        fetch("open-meteo")
    assert clock.waits == [41]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (
            Reply({"error": True, "reason": "Latitude must be in range"}, 400),
            "400: Latitude must be in range",
        ),
        ({"daily": {"time": ["2024-01-01"], "x": []}, "daily_units": {}}, "unequal length"),
        ({"daily": {"time": []}, "daily_units": {}}, "lacks temperature_2m_mean"),
        (open_meteo(lambda *_: None), "no values"),
    ],
)
def test_archive_faults(fetch, server, answer, words):
    server.on("/v1/archive", answer)
    with pytest.raises(SourceError, match=words):
        fetch("open-meteo", since=2024)


def test_regions_without_coordinates_are_named(fetch, server):
    server.on("/v1/archive", open_meteo())
    places = [Region("Equator", 0.0, 0.0), Region("Nowhere")]
    found = fetch("open-meteo", places=places, since=2024)
    assert (set(found.drivers["region"]), found.notes) == ({"Equator"}, ("No coordinates for Nowhere.",))
    with pytest.raises(SourceError, match="No region has coordinates"):
        fetch("open-meteo", places=places, regions=["Nowhere"])


def test_recorded_nasa_power(fetch, server, responses):
    server.on("/api/temporal/daily/point", responses / "nasa-power/daily_point_t2m.json")
    rows = fetch("nasa-power", "2024-02-10", since=2024, variables=["T2M"]).drivers
    assert len(rows) == 30
    assert tuple(rows.iloc[0][["variable", "value", "unit"]]) == ("temperature", 21.79, "°C")
    (request,) = server.requests
    assert (request["start"], request["end"], request["community"]) == ("20240101", "20240131", "AG")
    assert "user" not in request.query


def test_recorded_nasa_power_refusal(fetch, server, responses):
    server.on("/point", Reply(responses / "nasa-power/error_422_reserved_user.json", 422))
    with pytest.raises(SourceError, match="422: Please supply a different user name"):
        fetch("nasa-power")


def test_nasa_power_fill_values_are_missing_and_units_converted(fetch, server):
    values = {"PS": {"20240101": 101.3, "20240102": -999.0}, "PRECTOTCORR": {"20240101": -999, "20240102": 4}}
    units = {"PS": {"units": "kPa"}, "PRECTOTCORR": {"units": "mm/day"}}
    body = {"properties": {"parameter": values}, "header": {"fill_value": -999.0}, "parameters": units}
    server.on("/point", body)
    rows = fetch("nasa-power", since=2023, variables=["PS", "PRECTOTCORR"]).drivers
    assert rows[["variable", "value", "unit", "statistic"]].to_numpy().tolist() == [
        ["pressure", 1013, "hPa", "mean"],
        ["rain", 4, "mm", "sum"],
    ]
