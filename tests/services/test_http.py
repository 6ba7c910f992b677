import gzip
import logging
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.errors import SourceError
from etl.services import http, pacing
from etl.services.http import Client, download
from tests.support.replay import Clock, Reply, replay_server

MB = 1 << 20
SECRET = "s3cret-value"


def test_passing_faults_are_retried_with_growing_waits_that_are_announced(server, clock, caplog):
    server.on(
        "/", Reply(status=500), Reply(status=503), Reply(b"whole", cut=True), Reply(status=429), "whole"
    )
    assert download(server.url, MB) == b"whole"
    assert clock.waits == [1, 2, 4, 8]
    assert "broke off. Waiting 4 s." in caplog.text


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        (lambda: "42", 42, 42),
        (lambda: formatdate(time.time() + 200, usegmt=True), 100, 200),
        (lambda: "?", 1, 1),
    ],
)
def test_retry_after_is_obeyed(server, clock, header, least, most):
    server.on("/", Reply(status=429, headers={"Retry-After": header()}), "ok")
    assert download(server.url, MB) == b"ok"
    assert least <= sum(clock.waits) <= most


def test_a_very_long_retry_after_ends_the_pull_at_once(server, clock):
    server.on("/", Reply(status=429, headers={"Retry-After": 7200}))
    with pytest.raises(SourceError, match="Try again in 120 minutes"):
        download(server.url, MB)
    assert (len(server.requests), clock.waits) == (1, [])


@pytest.mark.parametrize(
    ("reply", "words", "attempts"),
    [
        (Reply(b"a,b\n1,2\n", cut=True), "broke off", 5),
        (Reply(f"No /{SECRET}", 404), "answered 404", 1),
        (Reply(f"No /{SECRET}", 502), "Gave up after 5 attempts", 5),
        (Reply(b"a part", 206), "answered 206", 1),
        (Reply(bytes(2 * MB)), "limit of 1 MB", 1),
        (Reply(gzip.compress(bytes(9 * MB)), headers={"Content-Encoding": "gzip"}), "limit of 1 MB", 1),
        (Reply(status=302, headers={"Location": f"/?key={SECRET}"}), "TooManyRedirects", 31),
    ],
)
def test_a_bad_download_is_refused_without_its_address(server, caplog, reply, words, attempts):
    caplog.set_level(logging.DEBUG)
    server.on("/", reply)
    with pytest.raises(SourceError, match=words) as refusal:
        download(f"{server.url.replace('//', f'//user:{SECRET}@')}/{SECRET}?key={SECRET}", MB)
    assert len(server.requests) == attempts
    assert SECRET not in str(refusal.value) + caplog.text


def test_a_server_that_keeps_silent_times_out(server, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.05)
    server.on("/", lambda request: time.sleep(2))
    with pytest.raises(SourceError, match="did not answer"):
        download(server.url, MB)


def test_a_key_that_the_server_repeats_is_left_out(server):
    server.on("/", Reply({"detail": f"Bad key {SECRET} for /x?q=1\x1b[2J"}, 401))
    with pytest.raises(SourceError, match=r"401: Bad key … for /x\. Renew it\.$"):
        Client(server.url, key=SECRET, advice={401: "Renew it."}).json(dict, "/x")


@pytest.mark.parametrize(("scheme", "header"), [(None, "X-API-Key"), ("ApiToken", "Authorization")])
def test_a_key_follows_a_redirect_only_within_its_server(server, scheme, header):
    with replay_server() as other:
        server.on("/first", Reply(status=302, headers={"Location": "/second"}))
        server.on("/second", Reply(status=307, headers={"Location": f"{other.url}/third"}))
        other.on("/third", [1])
        assert Client(server.url, key=SECRET, key_scheme=scheme).json(list, "/first") == [1]
    assert SECRET in server.requests[1].headers[header]
    assert SECRET not in str(other.requests[0].headers)


@pytest.mark.parametrize(
    ("body", "words"), [("\n<html>Sign in", "web page"), ('{"a": [1, ', "broke off"), ("[]", "unknown form")]
)
def test_the_body_is_checked_even_with_status_200(server, body, words):
    server.on("/", body)
    with pytest.raises(SourceError, match=words):
        Client(server.url).json(dict, "/")


def test_failed_attempts_count_against_the_allowance(server, clock):
    server.on("/", Reply(status=500), [])
    Client(server.url, pacing.Allowance({60: 1})).json(list, "/")
    assert clock.now == 60


@given(st.lists(st.integers(1, 10), max_size=40))
def test_no_span_holds_more_calls_than_its_limit(weights):
    limits, moments = {60: 10, 600: 35}, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pacing, "time", clock := Clock())
        allowance = pacing.Allowance(limits)
        for weight in weights:
            allowance.spend(weight, "host")
            moments += [clock.now] * weight
    for span, limit in limits.items():
        assert all(sum(start <= moment < start + span for moment in moments) <= limit for start in moments)
    assert bool(clock.waits) == (sum(weights) > 10)
