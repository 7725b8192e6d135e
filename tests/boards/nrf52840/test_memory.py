"""The real peaks of the DK image, with every algorithm and the largest requests."""

import pytest

from tools.emulator import memory

pytestmark = pytest.mark.slow


def test_the_largest_requests_fit_stack_and_heap(key, elf):
    usage = memory.measure(key, elf)
    # The lower bounds are the signer's scratch space and one message: the probes do read.
    assert 15_000 < usage.stack_peak <= usage.stack_bound <= usage.stack
    assert 7609 < usage.heap_peak <= usage.heap_reach <= 32_000
