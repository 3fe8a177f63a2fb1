"""The page in Chromium."""

import functools
import http.server
import json
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

import rfduel
from tests.rfduel.live.support import changes_of, live_run

pytestmark = pytest.mark.needs("chromium")

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
FITS = """() => [document.documentElement, ...document.querySelectorAll("h2, header, footer")].every(
    (part) => part.scrollWidth <= part.clientWidth) && document.documentElement.scrollHeight <= innerHeight
    && document.querySelector("footer").clientHeight < 1.5 * document.querySelector("#pause").clientHeight"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on any error in the page, and on any request that leaves loopback."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "ERR_CONNECTION" in line.text or faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url))
        yield page
    assert not faults


def test_the_presenter_breaks_the_link_mends_it_and_plays_it_back(tmp_path, page):
    with live_run(tmp_path, pace=200) as client:
        page.goto(client.address)
        expect(page.locator("#status")).to_contain_text("Live")
        expect(page.locator("#air-title")).to_have_text("Channel occupancy")
        expect(page.locator("#badges li")).to_have_text(
            ["link backend", "no radios", "interference simulated"]
        )
        page.click("#barrage")
        expect(page.locator("#delivered-now")).to_have_text("0%")
        page.keyboard.press("I")
        expect(page.locator("#delivered-now")).to_have_text("100%")
        page.keyboard.press("Space")
        expect(page.locator("#status")).to_have_text("Paused")

        cell = page.get_by_label("Jam channel 2 in phase 3")
        cell.click()
        expect(cell).to_have_attribute("aria-pressed", "false")
        page.fill("#period", "3")
        page.press("#period", "Enter")
        expect(page.locator("#beliefs button")).to_have_count(12)
        page.click("#shuffle")
        page.click("#restore")
        page.click("#jamming")
        page.select_option("#policy", "softmax")
        page.select_option("#pace", "5")
        slot = client.frame()["slot"]
        page.click("#step")
        expect(page.locator("#slot")).to_have_text(f"{slot + 1:,}")
        assert page.evaluate(FITS)
        page.click("#stop")
        expect(page.locator("#status")).to_have_text("Stopped")

        run = client.result.result(60)
        barrage, edited, shortened, shuffled, restored = (c["value"] for c in changes_of(run, "pattern"))
        assert barrage == [[True] * 4] * 7
        assert edited == [*barrage[:2], [True, True, False, True], *barrage[3:]]
        assert (shortened, len(shuffled), restored) == (edited[:3], 3, None)
        assert [c["value"] for c in changes_of(run, "policy") + changes_of(run, "pace")] == ["softmax", 5]

        expect(page.locator("#policy")).to_have_value("softmax")
        page.fill("#position", str(changes_of(run, "pattern")[0]["slot"]))
        expect(page.locator("#waterfall")).to_contain_text("new pattern")
        expect(page.locator("#jamming")).to_have_text("Interferer on")
        expect(page.locator("#policy")).to_have_value("pol")


def test_a_secrecy_run_plays_back_to_its_equilibrium_and_text_stays_text(tmp_path, page):
    markup = "<img src=x onerror=alert(1)><b>"
    run = rfduel.run("secrecy", inline=True, out=tmp_path / markup)
    summary = run.summary | {"status": "failed", "error": markup, "backend": markup}
    summary["changes"] = [{"slot": 1900, "control": "policy", "value": markup}]
    (run.folder / "summary.json").write_text(json.dumps(summary))
    page.set_viewport_size({"width": 1920, "height": 1080})
    with rfduel.LiveView() as view:
        page.goto(view.play_back(run.folder))
        expect(page.locator("#status")).to_have_text("Playback")
        page.fill("#position", "2000")
        expect(page.locator("#reached")).to_have_text("100%")
        expect(page.locator("#modes-now")).to_have_text("✖ ▲ ✖")
        expect(page.locator("#layout")).to_contain_text("E1 jams 0%")
        for part in ("#notice", "#badges", "#utility"):
            expect(page.locator(part)).to_contain_text(markup)
        assert page.title().startswith(markup)
        assert page.locator("img").count() == 0
        assert page.evaluate(FITS)


@pytest.mark.parametrize(
    ("backend", "badges"),
    [
        pytest.param("iq", ["no radios", "interference simulated"], marks=pytest.mark.slow),
        pytest.param(
            "soapy", ["virtual radios", "interference transmitted"], marks=pytest.mark.needs("soapysdr")
        ),
        pytest.param(
            "gnuradio",
            ["virtual radios", "interference transmitted"],
            marks=[pytest.mark.needs("gnuradio"), pytest.mark.slow],
        ),
    ],
)
def test_backends_on_samples_show_a_waterfall_and_say_what_is_real(tmp_path, page, backend, badges):
    with live_run(tmp_path, backend=backend, pace=25) as client:
        page.goto(client.address)
        expect(page.locator("#badges li")).to_have_text([f"{backend} backend", *badges])
        expect(page.locator("#waterfall image")).to_be_visible()
        page.click("#jamming")
        client.until(lambda frame: not frame["controls"]["jamming"])
        client.play(2)
        page.click("#stop")
        run = client.result.result(60)
    assert run["delivered"][changes_of(run, "jamming")[0]["slot"] - 1 :].all()


def test_another_site_can_neither_read_nor_steer_even_with_the_address(tmp_path, browser):
    (tmp_path / "index.html").write_text("<!doctype html><title>Another site</title>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        live_run(tmp_path / "run") as client,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site,
        browser.new_context() as context,
    ):
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        outcomes = page.evaluate(
            """async (address) => {
                const added = (tag, src) => new Promise((onload, onerror) => document.body.append(
                    Object.assign(document.createElement(tag), { src, onload, onerror })));
                const stop = { method: "POST", body: '{"control": "stop"}' };
                await added("iframe", address);
                const tries = await Promise.allSettled([
                    fetch(address + "frame"),
                    fetch(address + "control", stop),
                    fetch(address + "control", { ...stop, mode: "no-cors" }),
                    added("script", address + "styleless.js"),
                ]);
                return tries.map(({ status }) => status);
            }""",
            client.address,
        )
        site.shutdown()
        assert outcomes == ["rejected"] * 4
        assert page.frames[1].locator("#stop").count() == 0
        assert client.play(5)["status"] == "live"
