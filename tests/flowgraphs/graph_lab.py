"""Virtual radios inside real flowgraphs, and copies of the transceiver as a user would edit them."""

from rfduel.flowgraphs.graphs import TRANSCEIVER
from rfduel.flowgraphs.port import FlowgraphPort
from rfduel.radio.stream_device import StreamDevice
from tests.sim.virtual.kit import Lab, permit, settings

RECEIVING, TRANSMITTING = ("rx_radio", "rx_stream"), ("tx_stream", "tx_radio")


class GraphLab(Lab):
    def port(self, like, transmits=False, flowgraph=None, **changes):
        name, device = self.name(like)
        leave = permit(self.log_path, lease_s=30) if transmits else None
        port = FlowgraphPort(settings(device, like, **changes), leave, flowgraph)
        self._cleanup.callback(port.close)
        port.name, port.permit = name, leave
        return port

    def graph(self, *arguments, **options):
        port = self.port(*arguments, **options)
        radio = self._cleanup.enter_context(StreamDevice(port, port.permit))
        radio.name, radio.pid = port.name, port.pid
        return radio


def write(folder, text):
    path = folder / "mine.grc"
    path.write_text(text, encoding="utf-8")
    return path


def with_setting(block, key, value):
    before, name, after = TRANSCEIVER.read_text().partition(f"- name: {block}\n")
    start = after.index(f"    {key}:")
    return f"{before}{name}{after[:start]}    {key}: {value}{after[after.index(chr(10), start) :]}"


def with_blocks(blocks, wires, without=()):
    """`blocks` maps each new block's name to its kind and parameters. `wires` are (from, to, input)."""
    text = TRANSCEIVER.read_text()
    if without:
        text = text.replace("- [{}, '0', {}, '0']\n".format(*without), "")
    states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
    for name, (kind, parameters) in blocks.items():
        block = {"name": name, "id": kind, "parameters": parameters, "states": states}
        text = text.replace("\nblocks:\n", f"\nblocks:\n- {block}\n")
    lines = "".join(f"- [{source}, '0', {sink}, '{port}']\n" for source, sink, port in wires)
    return text.replace("\nconnections:\n", f"\nconnections:\n{lines}")


def with_block(half, kind, **parameters):
    block = (kind, {"type": "complex"} | {key: str(value) for key, value in parameters.items()})
    return with_blocks({"mine": block}, [(half[0], "mine", 0), ("mine", half[1], 0)], without=half)
