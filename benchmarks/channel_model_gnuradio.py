"""GNU Radio's side of benchmarks/channel_model.py. Prints the samples processed for each CPU second."""

import json
import sys
import time

import numpy as np
from gnuradio import blocks, channels, gr


def samples_per_cpu_second(job: dict, buffer_items: int) -> float:
    noise = np.random.default_rng(0).standard_normal(2 * job["source_samples"], np.float32).view(np.complex64)
    source = blocks.vector_source_c(noise.tolist(), repeat=True)
    head = blocks.head(gr.sizeof_gr_complex, job["samples"])
    model = channels.channel_model(
        job["noise_rms"], job["carrier_offset"], 1 + job["clock_offset"], [0.3 + 0.4j]
    )
    for stage in (source, head, model):
        stage.set_min_output_buffer(buffer_items)
    graph = gr.top_block()
    graph.connect(source, head, model, blocks.null_sink(gr.sizeof_gr_complex))
    started = time.process_time()
    graph.run()
    return job["samples"] / (time.process_time() - started)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print(max(samples_per_cpu_second(job, items) for items in (1 << 13, 1 << 15, 1 << 17)))
