import subprocess

import pytest

from rfduel.core.errors import InputError
from rfduel.flowgraphs.graphs import SHIPPED, TRANSCEIVER, compiled
from rfduel.flowgraphs.install import find_gnuradio, python_command
from tests.flowgraphs.graph_lab import RECEIVING, TRANSMITTING, with_block, with_blocks, with_setting, write

needs_gnuradio = pytest.mark.needs("gnuradio")

NOISE = {"noise": ("analog_noise_source_x", {}), "sum": ("blocks_add_xx", {})}
INTO_THE_SUM = [("tx_stream", "sum", 0), ("sum", "tx_radio", 0)]
REFUSED = {
    "Set Pass Tags to Yes in rx_stream": with_setting("rx_stream", "pass_tags", "'False'"),  # report 29
    "Set Pass Tags to Yes in tx_stream": with_setting("tx_stream", "pass_tags", "'False'"),
    "address of tx_stream, so it must stay tx_address": with_setting("tx_stream", "address", "ipc:/x"),  # 31
    "gain0 of tx_radio": with_setting("tx_radio", "gain0", "'80'"),
    "noise is a signal source": with_blocks(NOISE, [*INTO_THE_SUM, ("noise", "sum", 1)], TRANSMITTING),
    "halves are joined": with_blocks(NOISE, [*INTO_THE_SUM, ("rx_radio", "sum", 1)], TRANSMITTING),
    "usrp is a radio": with_blocks({"usrp": ("uhd_usrp_sink", {})}, [("rx_radio", "usrp", 0)]),
    "needs an enabled zeromq_push_sink": TRANSCEIVER.read_text().replace("push_sink", "pub_sink"),  # 28
    "not a file from GNU Radio Companion": "<flow_graph></flow_graph>",
}


def test_without_gnu_radio_the_step_is_given(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"GNU Radio is not installed.*apt install.*conda install"):
        find_gnuradio()


def test_a_python_that_lacks_gnu_radio_is_named(monkeypatch, tmp_path):
    scripts = {"grcc": "#!/usr/bin/env python", "python3": "#!/bin/sh\necho No module >&2; exit 1"}
    for name, text in scripts.items():
        (tmp_path / name).write_text(text + "\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"does not load under .*python3 \(No module\)"):
        find_gnuradio()


@needs_gnuradio
def test_it_finds_version_3_10():
    assert find_gnuradio().version.startswith("3.10.")


@needs_gnuradio
def test_no_shipped_graph_has_a_signal_source_and_only_one_can_transmit():
    for name, flowgraph in SHIPPED.items():
        kinds = [line.split()[1] for line in flowgraph.read_text().splitlines() if line.startswith("  id: ")]
        assert {kind for kind in kinds if "source" in kind} <= {"soapy_custom_source", "zeromq_pull_source"}
        folder = compiled(flowgraph, flowgraph)
        assert "soapy.sink" not in (folder / "receiver.py").read_text()
        assert (folder / "transmitter.py").exists() == (name == "transceiver")


@needs_gnuradio
@pytest.mark.parametrize("reason", REFUSED)
def test_an_edit_that_breaks_the_contract_is_refused(tmp_path, reason):
    with pytest.raises(InputError, match=f"mine.grc cannot be used: .*{reason}"):
        compiled(write(tmp_path, REFUSED[reason]), TRANSCEIVER)


@needs_gnuradio
def test_what_grcc_objects_to_is_passed_on(tmp_path):
    with pytest.raises(InputError, match=r"grcc says: .*no_such_name"):
        compiled(write(tmp_path, with_block(RECEIVING, "blocks_delay", delay="no_such_name")), TRANSCEIVER)


@needs_gnuradio
def test_a_copy_is_accepted_as_companion_saves_it_on_windows(tmp_path):
    script = """if True:
        import sys
        from gnuradio import gr
        from gnuradio.grc.core.platform import Platform
        platform = Platform(prefs=gr.prefs(), version=gr.version())
        platform.build_library()
        platform.save_flow_graph(sys.argv[2], platform.make_flow_graph(sys.argv[1]))"""
    copy = tmp_path / "ma chaîne.grc"
    subprocess.run(python_command("-c", script, TRANSCEIVER, copy), check=True, capture_output=True)
    copy.write_bytes(b"\xef\xbb\xbf" + copy.read_bytes().replace(b"\n", b"\r\n"))
    assert (compiled(copy, TRANSCEIVER) / "transmitter.py").exists()
