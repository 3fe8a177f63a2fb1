import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.radio.modem_coding import encode, invert, viterbi

messages = st.binary(min_size=4, max_size=40).map(lambda data: np.unpackbits(np.frombuffer(data, np.uint8)))
seeded = settings(derandomize=True, deadline=None, max_examples=50)


@seeded
@given(messages)
def test_the_encoder_is_the_textbook_171_133_code(bits):
    symbols = encode(bits)
    for part, generator in ((symbols.real, 0o171), (symbols.imag, 0o133)):
        expected = np.convolve(bits, [int(tap) for tap in f"{generator:07b}"]) % 2
        assert np.allclose(part, (1 - 2 * expected) / np.sqrt(2))


@seeded
@given(messages)
def test_the_inverse_undoes_the_encoder(bits):
    assert np.array_equal(invert(encode(bits)), bits)


@seeded
@given(messages, st.data())
def test_a_free_distance_of_10_corrects_any_4_errors(bits, data):
    symbols = encode(bits)
    parts = symbols.view(np.float32)
    parts[list(data.draw(st.sets(st.integers(0, len(parts) - 1), min_size=4, max_size=4)))] *= -1
    assert np.array_equal(viterbi(symbols), bits)


def test_soft_decisions_leave_under_1e_4_of_errors_at_4_db():
    rng = np.random.default_rng(1)
    bits = rng.integers(0, 2, 200_000, np.uint8)
    symbols = encode(bits)
    symbols += rng.standard_normal(2 * len(symbols), np.float32).view(np.complex64) * (0.5 / 10**0.4) ** 0.5
    assert np.mean(invert(symbols) != bits) > 0.1
    assert np.mean(viterbi(symbols) != bits) < 1e-4
