import numpy as np

from forecasting.drivers.regression import MOST_DRIVERS, DriverRegression

MONTHS = np.arange(100)


def regression(anomalies, errors):
    return DriverRegression(np.array([60, 100]), MONTHS, anomalies, errors, np.ones(100))


def test_of_many_drivers_the_one_that_matters_is_found_and_noise_gets_little_say():
    random = np.random.default_rng(0)
    anomalies = random.normal(size=(100, 200, 4))
    fitted = regression(anomalies, anomalies[:, 177, :1] + random.normal(size=(100, 2)))
    slopes, true = fitted.slopes(np.ones(200, bool))[-1, 0], fitted.chosen[-1] == 177
    assert slopes.shape == (MOST_DRIVERS, 4)
    assert 0.7 < slopes[true][0, 0] < 1.3
    assert np.abs(slopes[~true]).max() < 0.1


def test_a_past_month_chooses_its_drivers_by_what_was_known_then():
    random = np.random.default_rng(0)
    anomalies, errors = random.normal(size=(100, 200, 4)), random.normal(size=(100, 2))
    later = 5 * anomalies[:, 177, :1] * (MONTHS[:, None] + np.arange(1, 3) > 60)
    first, second = (regression(anomalies, one).chosen for one in (errors, errors + later))
    np.testing.assert_array_equal(first[0], second[0])
    assert 177 in second[1]
