"""GNU Radio's side of benchmarks/receiver.py. Prints the payload bits received for each CPU second."""

import json
import sys
import tempfile
import time

import numpy as np
from gnuradio import blocks, digital, gr


def received_samples(job: dict) -> np.ndarray:
    rng, size = np.random.default_rng(0), job["packet_bytes"]
    source = blocks.vector_source_b(list(rng.bytes(size * job["packets"])))
    packets = blocks.stream_to_tagged_stream(gr.sizeof_char, 1, size, "packet_length")
    transmitter, sink = digital.ofdm_tx(bps_payload=2), blocks.vector_sink_c()
    transmitter.set_min_output_buffer(1 << 16)
    graph = gr.top_block()
    graph.connect(source, packets, transmitter, sink)
    graph.run()
    bursts = np.array(sink.data()).reshape(job["packets"], -1)
    samples = np.pad(bursts / bursts.std(), ((0, 1), (job["gap_samples"], 0))).ravel()
    samples *= np.exp(2j * np.pi * job["carrier_offset"] * np.arange(len(samples)))
    noise = rng.standard_normal(2 * len(samples)).view(complex) * (10 ** (-job["snr_db"] / 10) / 2) ** 0.5
    return (samples + noise).astype(np.complex64)


def bits_per_cpu_second(path: str, sent_bytes: int, buffer_items: int) -> float:
    """0 if the buffers are too small for the packets to arrive."""
    source, sink = blocks.file_source(gr.sizeof_gr_complex, path), blocks.vector_sink_b()
    receiver = digital.ofdm_rx(bps_payload=2)
    for stage in (source, receiver):
        stage.set_min_output_buffer(buffer_items)
    graph = gr.top_block()
    graph.connect(source, receiver, sink)
    started = time.process_time()
    graph.run()
    seconds = time.process_time() - started
    received_bytes = len(sink.data())
    return 8 * received_bytes / seconds if received_bytes > 0.99 * sent_bytes else 0.0


if __name__ == "__main__":
    job = json.load(sys.stdin)
    sent_bytes = job["packets"] * job["packet_bytes"]
    with tempfile.NamedTemporaryFile() as file:
        received_samples(job).tofile(file.name)
        print(max(bits_per_cpu_second(file.name, sent_bytes, items) for items in (1 << 13, 1 << 15, 1 << 17)))
