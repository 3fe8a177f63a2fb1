import json

import psutil
import pytest

from tests.rfduel.live.support import live_run

STOP = '{"control": "stop"}'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with live_run(tmp_path_factory.mktemp("served")) as client:
        client.play(5)
        yield client
        assert not client.result.done(), "a request that was refused has ended the run"
    assert {change["control"] for change in client.result.result().summary["changes"]} == {"pause", "stop"}


def test_it_listens_on_loopback_alone(client):
    sockets = [s for s in psutil.Process().net_connections() if s.laddr.port == client.url.port]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("path", ["/", "/frame", "/wrong/", "/wrong/frame", "/wrong/page.js", "/%C3%A9/run"])
def test_nothing_is_served_without_the_secret(client, path):
    assert client.request(path)[0] in (403, 404)
    assert client.request(path, STOP, Origin=client.origin)[0] in (403, 404)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "script"},
    ],
)
def test_the_secret_is_not_enough_for_another_site(client, headers):
    assert client.request("frame", **headers)[0] == 403
    assert client.request("control", STOP, **headers)[0] == 403


def test_a_control_needs_an_origin(client):
    assert client.request("control", STOP)[0] == 403


def test_a_tunnel_may_change_the_port(client):
    assert client.request("frame", Host="localhost:8000", Origin="http://localhost:8000")[0] == 200


def test_only_the_page_is_served_and_under_a_strict_policy(client):
    status, headers, _ = client.request("")
    policy = headers["Content-Security-Policy"]
    assert status == 200
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    for path in ("server.py", "..", "../live/server.py", "%2e%2e%2fpacing.py"):
        assert client.request(path)[0] == 404


@pytest.mark.parametrize(
    ("control", "cause"),
    [
        ({"control": "gain", "value": 60}, "gain"),
        ({"control": "pace", "value": 0}, ">= 0.01"),
        ({"control": "pattern", "value": [[True] * 5]}, "needs 4 flags"),
        ({"control": "pattern", "value": []}, "length"),
        ({"control": "policy", "value": "plo"}, "pol"),
        ({"control": "jamming", "value": True, "center_hz": 1e9}, "center_hz"),
        ("stop", "not a control"),
    ],
)
def test_a_bad_control_is_refused_with_its_cause(client, control, cause):
    status, _, text = client.request("control", json.dumps(control), Origin=client.origin)
    assert status == 400
    assert cause in text


def test_a_row_out_of_range_gives_the_nearest(client):
    assert [client.frame(row)["row"] for row in (0, 3, 10**15)] == [1, 3, client.frame()["rows"]]
