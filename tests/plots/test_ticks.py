import pytest

from bfsurface.plots.levels import round_values
from bfsurface.plots.ticks import log_ticks


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-3, 7.7, [-2, 0, 2, 4, 6]), (0.0094, 0.0096, [0.0094, 0.00945, 0.0095, 0.00955, 0.0096]), (2, 2, [2])],
)
def test_round_values_lie_in_the_range_and_include_its_ends(low, high, expected):
    assert round_values(low, high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.1, 5, [0.1, 0.2, 0.5, 1, 2, 5]), (0.01, 30, [0.01, 0.1, 1, 10]), (1e-5, 1e5, [1e-4, 0.01, 1, 100, 1e4])],
)
def test_log_ticks_thin_out_as_the_range_grows(low, high, expected):
    assert log_ticks(low, high)[0] == pytest.approx(expected)
