import math

import numpy as np
import pytest

from kernelopt.optimizers import QGA
from kernelopt.optimizers.qga import from_gray_code
from kernelopt.space import Space


def test_gray_code_counts_in_order():
    codes = [[int(bit) for bit in f"{n ^ (n >> 1):05b}"] for n in range(32)]
    np.testing.assert_allclose(from_gray_code(np.array(codes)), np.arange(32) / 31)


def shares_of_ones(n_generations, **settings):
    """How often a single Q-bit, whose better value is 1, is observed as 1 in each generation."""
    run = QGA(20_000, n_bits=1, **settings).start(Space({"x": (0, 1)}), 100, np.random.default_rng(0))
    shares = []
    for _ in range(n_generations):
        bits = run.ask()[:, 0]
        run.tell(bits)
        shares.append(bits.mean())
    return shares


def test_the_gate_turns_only_the_q_bits_that_were_observed_wrong():
    expected = [0.5, 0.5 * 0.5 + 0.5 * math.sin(math.pi / 4 + 0.3) ** 2]
    assert shares_of_ones(2, rotation=0.3) == pytest.approx(expected, abs=0.01)


def test_no_bit_becomes_certain():
    assert shares_of_ones(20, rotation=1.0, min_probability=0.1, patience=99)[-1] == pytest.approx(0.9, abs=0.01)


def test_a_catastrophe_restores_superposition_after_stagnation():
    shares = shares_of_ones(10, rotation=1.0, patience=8, catastrophe_share=1.0)
    assert shares[8] > 0.95
    assert shares[9] == pytest.approx(0.5, abs=0.01)
