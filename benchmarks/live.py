"""What `--live` costs a run at full speed, beside the same run without it.

Each browser is a process that makes the page's requests and draws nothing, so that the figure does not
depend on how many cores are free. The closed one asks for nothing. The slow one asks for the largest file and
for frames, and reads none of it. The eager one asks for a frame as soon as it has the last.
"""

import contextlib
import http.client
import socket
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

import numpy as np

import rfduel

CASES = (("link", True, 50_000), ("link", False, 4_000), ("iq", True, 4_000))
BROWSERS = ("closed", "slow", "eager")
ROUNDS = 5


def browse(kind: str, address: str) -> None:
    url = urlsplit(address)
    with contextlib.suppress(OSError, http.client.HTTPException), contextlib.ExitStack() as stack:
        connection = http.client.HTTPConnection(url.netloc, timeout=60)
        while kind == "eager":
            connection.request("GET", f"{url.path}frame")
            connection.getresponse().read()
        for name in ("plotly.min.js", *["frame"] * 100):
            stalled = stack.enter_context(socket.create_connection((url.hostname, url.port), timeout=60))
            stalled.sendall(f"GET {url.path}{name} HTTP/1.1\r\nHost: {url.netloc}\r\n\r\n".encode())
            time.sleep(0.5)


def slot_time_s(backend: str, inline: bool, slots: int, browser: str | None) -> tuple[float, float]:
    """A slot's time on the wall and on the conductor's processor, after the first tenth of the run."""
    marks = []

    def mark(slot: int, last: int) -> None:
        if slot in (last // 10, last):
            marks.append(np.array([time.perf_counter(), time.process_time()]))

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:

        def open_browser(address: str) -> None:
            if child:
                print(address, file=child.stdin, flush=True)

        child = None
        if browser in ("slow", "eager"):
            words = [sys.executable, "-m", "benchmarks.live", browser]
            child = stack.enter_context(
                subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(child.kill)
            child.stdout.readline()
        view = rfduel.LiveView(None, announce=open_browser) if browser else None
        rfduel.run(
            "hopping", backend=backend, inline=inline, slots=slots, out=folder, live=view, progress=mark
        )
        if view:
            view.close()
    return tuple((marks[1] - marks[0]) / (slots - slots // 10))


def main() -> None:
    for backend, inline, slots in CASES:
        rounds = [[slot_time_s(backend, inline, slots, b) for b in (None, *BROWSERS)] for _ in range(ROUNDS)]
        plain = np.median(rounds, axis=0)[0]
        ratios = np.median([np.divide(watched, alone) for alone, *watched in rounds], axis=0)
        overheads = ", ".join(
            "{} {:+.1%} ({:+.1%} of CPU)".format(browser, *(ratio - 1))
            for browser, ratio in zip(BROWSERS, ratios, strict=True)
        )
        where = "inline" if inline else "in processes"
        print(f"hopping on {backend}, {where}: {plain[0] * 1e6:.1f} us a slot; with a browser {overheads}")


if __name__ == "__main__":
    if sys.argv[1:]:
        print("ready", flush=True)
        browse(sys.argv[1], input())
    else:
        main()
