"""Checks a Companion file against our original, and compiles each half. Runs under GNU Radio's Python.

    python child_compiler.py ORIGINAL.grc OUTPUT_FOLDER < FLOWGRAPH.grc

The halves become top blocks of their own, so a listener never builds a transmitter, and a half-duplex
radio can stop reading while it sends. A refusal is the last line of standard error.
"""

import sys
from pathlib import Path
from typing import Any

import yaml

Graph = dict[str, Any]

HALVES = {"receiver": ("rx_radio", "rx_stream"), "transmitter": ("tx_radio", "tx_stream")}

_RADIO_BLOCKS = ("soapy_", "uhd_", "iio_", "osmosdr_", "limesdr_")
_FROM_THE_BENCH = ("driver", "dev_args", "stream_args", "samp_rate", "center_freq0", "gain0", "settings0")
_FIXED = (*_FROM_THE_BENCH, "type", "nchan", "tune_args0", "agc0", "address", "hwm", "vlen")


class RefusalError(Exception):
    pass


def active_blocks(graph: Graph) -> dict[str, Any]:
    return {
        block["name"]: block
        for block in graph["blocks"]
        if block.get("states", {}).get("state") not in ("disabled", False)
    }


def check_blocks(graph: Graph, original: Graph) -> None:
    """Our parameters, radios and streams must all be there, and set as they were."""
    blocks, ours = active_blocks(graph), active_blocks(original)
    ends = [name for half in HALVES.values() for name in half if name in ours]
    for name in (*ends, *(name for name in ours if ours[name]["id"] == "parameter")):
        if name not in blocks or blocks[name]["id"] != ours[name]["id"]:
            raise RefusalError(f"it needs an enabled {ours[name]['id']} block with the ID {name}.")
    for name in ends:
        theirs, expected = blocks[name]["parameters"], ours[name]["parameters"]
        if "pass_tags" in expected and str(theirs.get("pass_tags")) != "True":
            raise RefusalError(f"the tags do not match. Set Pass Tags to Yes in {name}.")
        for key in _FIXED:
            if key in expected and str(theirs.get(key)) != expected[key]:
                raise RefusalError(
                    f"rfduel sets {key} of {name}, so it must stay {expected[key] or 'empty'}."
                )
    for name, block in blocks.items():
        if block["id"].startswith(_RADIO_BLOCKS) and name not in ends:
            raise RefusalError(f"{name} is a radio that the bench does not know of.")
        if block["id"] == "snippet":
            raise RefusalError(f"the snippet {name} would never run. Use an embedded Python block.")
    kinds = [one["options"]["parameters"].get("generate_options") for one in (graph, original)]
    if kinds[0] != kinds[1]:
        raise RefusalError(f"its Generate Options must stay {kinds[1]}.")


def split(graph: Graph) -> dict[str, Graph]:
    """Each half, with all the blocks that have no connections, such as variables."""
    blocks = active_blocks(graph)
    wires = [wire for wire in graph["connections"] if wire[0] in blocks and wire[2] in blocks]
    wired = {name for wire in wires for name in (wire[0], wire[2])}
    halves, placed = {}, set[str]()
    for half, (radio, stream) in HALVES.items():
        if radio not in blocks:
            continue
        members = {radio}
        for _ in wires:
            members |= {end for wire in wires if members & {wire[0], wire[2]} for end in (wire[0], wire[2])}
        if members & placed:
            raise RefusalError(
                "its halves are joined, so samples could be sent that the interlock never saw."
            )
        if stream in blocks and stream not in members:
            raise RefusalError(f"{stream} is not connected to {radio}.")
        sources = members - {wire[2] for wire in wires} - {stream}
        if half == "transmitter" and sources:
            raise RefusalError(f"{min(sources)} is a signal source. Only {stream} may feed the transmitter.")
        placed |= members
        halves[half] = {
            **graph,
            "options": {**graph["options"], "parameters": {**graph["options"]["parameters"], "id": half}},
            "blocks": [block for name, block in blocks.items() if name in members or name not in wired],
            "connections": [wire for wire in wires if wire[0] in members],
        }
    if strays := wired - placed:
        raise RefusalError(f"{min(strays)} is connected to neither radio, so it would never run.")
    return halves


def generate(halves: dict[str, Graph], output: Path) -> None:
    from gnuradio.grc import compiler
    from gnuradio.grc.core import Messages

    output.mkdir()
    files = [output / f"{half}.grc" for half in halves]
    for file, graph in zip(files, halves.values(), strict=True):
        file.write_text(yaml.safe_dump(graph), encoding="utf-8")
    report: list[str] = []
    Messages.register_messenger(report.append)
    try:
        compiler.main(compiler.argument_parser().parse_args(["-o", str(output), *map(str, files)]))
    except SystemExit:
        errors = "".join(report).rpartition(".grc: ")[2].replace("*", "")
        raise RefusalError(f"grcc says: {' '.join(errors.split())[:600]}") from None


def main(original: str, output: str) -> None:
    try:
        try:
            graph = yaml.safe_load(sys.stdin.buffer)
            check_blocks(graph, yaml.safe_load(Path(original).read_bytes()))
            halves = split(graph)
        except (yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise RefusalError("it is not a file from GNU Radio Companion 3.10.") from None
        generate(halves, Path(output))
    except RefusalError as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main(*sys.argv[1:])
