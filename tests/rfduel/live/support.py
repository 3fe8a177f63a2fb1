"""A live run in a thread, and its page's requests made by hand."""

import contextlib
import http.client
import json
from concurrent.futures import Future, ThreadPoolExecutor
from urllib.parse import urlsplit

import rfduel
from tests.support import strict_json, wait_for


class Client:
    def __init__(self, address):
        self.address, self.url = address, urlsplit(address)
        self.origin = f"http://{self.url.netloc}"

    def request(self, path, body=None, **headers):
        """A relative `path` lies under the secret. Returns the status, the headers and the text."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=60)
        with contextlib.closing(connection):
            path = path if path.startswith("/") else self.url.path + path
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.headers, answer.read().decode()

    def frame(self, row=""):
        return strict_json(self.request(f"frame?row={row}")[2])

    def send(self, control, *value):
        body = json.dumps({"control": control} | ({"value": value[0]} if value else {}))
        status, _, text = self.request("control", body, Origin=self.origin)
        assert status == 204, text

    def until(self, condition):
        def met():
            frame = self.frame()
            assert frame["status"] == "live", frame["error"]
            return condition(frame) and frame

        return wait_for(met)

    def pause(self):
        self.send("pause", True)
        return self.until(lambda frame: frame["controls"]["pause"])

    def play(self, slots):
        """Play on for at least this many slots, and pause."""
        rows = self.frame()["rows"] + slots
        self.send("pause", False)
        self.until(lambda frame: frame["rows"] >= rows)
        return self.pause()


@contextlib.contextmanager
def live_run(folder, scenario="hopping", overrides=None, pace=500, **options):
    """Yields a client, whose `result` is the future of the run. The run is stopped at the end."""
    address = Future()
    options = {"inline": True, "slots": 10**6, "out": folder} | options
    with rfduel.LiveView(pace, announce=address.set_result) as view, ThreadPoolExecutor(1) as pool:
        result = pool.submit(rfduel.run, scenario, overrides, live=view, **options)
        wait_for(lambda: address.done() or (result.done() and result.result()))
        client = Client(address.result())
        client.result = result
        try:
            yield client
        finally:
            client.request("control", '{"control": "stop"}', Origin=client.origin)
            result.exception(60)
            client.frame()


def changes_of(run, control):
    return [change for change in run.summary["changes"] if change["control"] == control]
