import pytest

from alertbed_grader.statistics import exact_interval, fisher_p, lower_bound, sign_test_p


@pytest.mark.parametrize(
    ("k", "n", "interval"), [(6, 6, (0.5407, 1)), (0, 10, (0, 0.3085)), (8, 10, (0.4439, 0.9748)), (0, 0, (0, 1))]
)
def test_intervals_agree_with_the_published_tables(k, n, interval):
    assert exact_interval(k, n) == pytest.approx(interval, abs=1e-4)


def test_hephaistos_figures():
    assert round(lower_bound(6, 6), 2) == 0.61
    assert round(fisher_p(1, 11, 4, 8), 2) == 0.11
    assert fisher_p(0, 9, 1, 9) == 1.0


def test_six_flips_one_way_are_the_fewest_that_decide():
    assert [sign_test_p(0, 0), sign_test_p(5, 0), sign_test_p(0, 6)] == [1, 0.0625, 0.03125]
