import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.flowgraphs.frames import Frame, Tag, decode, encode
from rfduel.flowgraphs.install import python_command

SAMPLES = np.arange(6, dtype=np.float32).view(np.complex64)
OFFSETS = st.integers(0, 2**64 - 1)
TAGS = st.builds(Tag, OFFSETS, st.text("abc_", max_size=9), st.integers(-(2**63), 2**63 - 1))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(OFFSETS, st.lists(TAGS, max_size=3))
def test_a_frame_survives_the_wire(offset, tags):
    frame = decode(encode(Frame(offset, tags, SAMPLES)))
    assert frame[:2] == (offset, tags)
    assert np.array_equal(frame.samples, SAMPLES)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_in_place_of_a_tag_give_a_frame_or_a_reason(junk):
    header = encode(Frame(0, [Tag(0, "a", 1)], SAMPLES))[:27]
    try:
        outcome = decode(header + junk)
    except ValueError as error:
        outcome = str(error)
    assert isinstance(outcome, Frame) or outcome.startswith(("a tag that", "items that"))


def test_report_29_bare_samples_are_not_taken_for_a_header():
    with pytest.raises(ValueError, match="Set Pass Tags to Yes"):
        decode(np.zeros(100, np.complex64).tobytes())


@pytest.mark.needs("gnuradio")
def test_it_reads_the_values_that_gnu_radio_writes():
    script = (
        "import pmt, sys; value = pmt.to_pmt((7, -2**40, 0.5, 'x', [1j, None], {'k': True}));"
        "sys.stdout.buffer.write(b''.join(map(pmt.serialize_str, (pmt.intern('key'), value, pmt.PMT_F))))"
    )
    header = encode(Frame(0, [Tag(5, "a", 1)], SAMPLES))[:27]
    frame = decode(header + subprocess.check_output(python_command("-c", script)) + SAMPLES.tobytes())
    [tag] = frame.tags
    assert (tag.offset, tag.key, tag.value[:4]) == (5, "key", [7, -(2**40), 0.5, "x"])
    assert np.array_equal(frame.samples, SAMPLES)
