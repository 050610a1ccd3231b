"""Retries, proxies and the answers of InfluxDB 2.x and 3.x, against a stand-in with scripted answers.

The requests, statuses and bodies are those of each version's pages on writing, and of its HTTP handlers.
"""

import base64
import json
import re

import pytest
from support.influx_stand_in import HANG_UP, stand_in
from support.sweeps import write_sweep

from bootmatrix.outputs.influx import connection, push
from bootmatrix.util.errors import BootmatrixError

STORED = (204, b"")
WRONG_TYPE = (
    "invalid column type for column 'value', expected iox::column_type::field::integer, "
    "got iox::column_type::field::float"
)
BAD_NAME = "invalid character in database or rp name: must be ASCII, containing only letters, numbers"


def bad_request(**body):
    return 400, json.dumps(body).encode()


@pytest.fixture
def push_to(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.new(backoff_factor=0))
    sweep = write_sweep(tmp_path, rounds=1)
    variables = {"INFLUX_TOKEN": "swordfish", "INFLUX_ORG": "my lab", "INFLUX_BUCKET": "b"}
    return lambda server, **other: push.push_sources(
        [sweep.path], variables | other | {"INFLUX_URL": server.url}
    )


def test_the_v2_api_gets_the_token_and_the_organisation(push_to):
    with stand_in(STORED) as server:
        push_to(server)
    [request] = server.requests
    assert request.path == "/api/v2/write?org=my+lab&bucket=b&precision=ns"
    assert request.headers["Authorization"] == "Token swordfish"
    assert request.headers["Content-Type"] == "text/plain"


def test_a_password_with_a_space_goes_as_basic_authentication(push_to):
    """InfluxDB 1.8 and later 1.x take `Token` only with exactly one word after it."""
    with stand_in(STORED) as server:
        push_to(server, INFLUX_TOKEN="lab:two words")
    assert (
        server.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'lab:two words').decode()}"
    )


def test_no_name_is_both_a_tag_and_a_field(push_to):
    """InfluxDB 3 would refuse the point."""
    with stand_in(STORED) as server:
        push_to(server)
    for line in server.requests[0].body.decode().splitlines():
        bare = re.sub(r'"[^"]*"', "", re.sub(r"\\.", "", line))
        tags, fields = (set(re.findall(r"(\w+)=", part)) for part in bare.split(" ")[:2])
        assert "experiment" in tags
        assert fields
        assert not fields & (tags | {"time"}), line


def test_a_batch_that_is_too_large_goes_in_halves(push_to):
    with stand_in((413, b"too large"), STORED) as server:
        push_to(server)
    whole, first, second = (request.body for request in server.requests)
    assert first + b"\n" + second == whole
    with stand_in((413, b"too large")) as server, pytest.raises(BootmatrixError, match="Raise its limit"):
        push_to(server)


def test_a_passing_fault_is_retried(push_to):
    with stand_in((503, b"busy"), HANG_UP, (429, b""), STORED) as server:
        assert push_to(server).startswith("Pushed 1 sweep, 3 boots, 45 samples")
    assert [request.body for request in server.requests] == [server.requests[0].body] * 4


@pytest.mark.parametrize(
    ("answer", "attempts", "message"),
    [
        ((503, b"busy"), 4, "HTTP 503: busy"),
        (HANG_UP, 4, "did not answer"),
        ((422, b'{"message": "partial write"}'), 1, "stored only some"),
        (
            (422, b'{"message": "partial write: dropped 4 points outside retention"}'),
            1,
            "unlimited retention",
        ),
        ((400, b'{"code": "invalid", "line": 2, "message": "bad line"}'), 1, "some or all .*bad line"),
        (bad_request(code="invalid", message=f"line protocol parse failed: {WRONG_TYPE}"), 1, "another type"),
        (
            bad_request(
                error="parsing failed for write_lp endpoint",
                data={"original_line": "sample,host=a", "line_number": 1, "error_message": WRONG_TYPE},
            ),
            1,
            "column 'value'.*another type",
        ),
        (bad_request(code="invalid", message=BAD_NAME), 1, "Correct INFLUX_BUCKET"),
        (
            bad_request(error="db name did not start with a number or letter", data=None),
            1,
            "Correct INFLUX_BUCKET",
        ),
        (
            (404, b'{"code": "not found", "message": "organization name \\"-\\" not found"}'),
            1,
            "organisation was not found.*Set INFLUX_ORG",
        ),
        ((403, b""), 1, "INFLUX_TOKEN was refused"),
        ((404, b'{"message": "bucket not found"}'), 1, "'b' was not found"),
        ((401, b"Authorization: Token swordfish \x1b[2J"), 1, r"Token \*\*\* \\x1b"),
        ((307, b""), 1, "redirects"),
        ((200, b"<html>Sign in</html>"), 1, "not seem to be InfluxDB"),
        ((400, b"\xff\xfe"), 1, "not seem to be InfluxDB"),
    ],
)
def test_a_lasting_fault_is_an_error(push_to, answer, attempts, message):
    with stand_in(answer) as server, pytest.raises(BootmatrixError, match=message) as failure:
        push_to(server)
    assert failure.value.exit_status == 1
    assert "swordfish" not in str(failure.value)
    assert len(server.requests) == attempts


def test_a_push_that_breaks_off_does_not_list_its_sweep(push_to, monkeypatch):
    monkeypatch.setattr("bootmatrix.outputs.influx.lines.BATCH_LINES", 20)
    with stand_in(STORED, (400, b"no")) as server, pytest.raises(BootmatrixError, match="after 20 points"):
        push_to(server)
    assert not any(b"sweep,experiment=" in request.body for request in server.requests)
