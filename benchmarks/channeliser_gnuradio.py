"""GNU Radio's side of benchmarks/channeliser.py. It runs under the system's Python, and imports no rfduel.

Reads the job as JSON on standard input, and prints the samples processed for each CPU second.
"""

import json
import sys
import time

import numpy as np
from gnuradio import blocks, gr
from gnuradio.filter import pfb_channelizer_ccf


def samples_per_cpu_second(job: dict, buffer_items: int) -> float:
    bins, block = job["bins"], job["block"]
    noise = np.random.default_rng(0).standard_normal(2 * job["chunk"], np.float32).view(np.complex64)
    source = blocks.vector_source_c(noise.tolist(), repeat=True)
    head = blocks.head(gr.sizeof_gr_complex, job["samples"])
    split = blocks.stream_to_streams(gr.sizeof_gr_complex, bins)
    bank = pfb_channelizer_ccf(bins, job["taps"], 1.0)
    bank.set_channel_map([number % bins for number in job["channel_bins"]])
    bank.set_tag_propagation_policy(gr.TPP_DONT)
    for stage in (source, head):
        stage.set_min_output_buffer(buffer_items * bins)
    for stage in (split, bank):
        stage.set_min_output_buffer(buffer_items)

    graph = gr.top_block()
    graph.connect(source, head, split)
    for branch in range(bins):
        graph.connect((split, branch), (bank, branch))
    for channel in range(len(job["channel_bins"])):
        power = blocks.complex_to_mag_squared()
        power.set_min_output_buffer(buffer_items)
        decide = blocks.threshold_ff(job["limit"] * block, job["limit"] * block)
        graph.connect(
            (bank, channel), power, blocks.integrate_ff(block), decide, blocks.null_sink(gr.sizeof_float)
        )
    started = time.process_time()
    graph.run()
    return job["samples"] / (time.process_time() - started)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print(max(samples_per_cpu_second(job, items) for items in (1 << 13, 1 << 15, 1 << 17)))
