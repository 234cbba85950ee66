import pickle
from datetime import timedelta

import numpy
import pytest

from allotment import AllotmentWarning, Estimator, Forecaster, InputError, delay


def test_an_estimator_follows_sizes_and_survives_pickling():
    estimator = Estimator()
    assert estimator.estimate("align") is None
    for size, seconds in [(1, 61), (2, 118), (4, timedelta(seconds=243)), (8, numpy.float32(476))]:
        estimator.learn("align", seconds, size=size)
    estimate = estimator.estimate("align", size=6)
    assert (estimate.runs, estimate.median) == (4, pytest.approx(360, rel=0.06))
    assert pickle.loads(pickle.dumps(estimator)).estimate("align", size=6) == estimate
    with pytest.raises(InputError, match="align"):
        estimator.learn("align", -1)
    with pytest.raises(InputError):
        Estimator.from_json("{}")


def test_a_forecaster_learns_a_pattern():
    fitted, learning = Forecaster(["web", "web", 7] * 100, lags=4), Forecaster()
    assert learning.predict() is None
    for winner in ["web", "web", 7] * 30 + ["web", "web"]:
        fitted.observe(winner)
        learning.observe(winner)
    assert fitted.predict() == learning.predict() == 7
    assert pickle.loads(pickle.dumps(fitted)).probabilities()[7] > 0.9


def test_limits_on_delay():
    with pytest.warns(AllotmentWarning, match="independent"):
        report = delay([0.4, 1.9, 0.2, 0.7, 3.1, 0.9, 0.1, 1.2], threshold=5)
    assert report["upper_limit"] == pytest.approx(1 - 0.05 ** (1 / 8))
    waits = numpy.random.default_rng(1).permutation(299) + 1
    assert delay(waits.astype("timedelta64[s]"), quantile=0.99)["quantiles"][0]["upper_limit"] == 299
    with pytest.raises(InputError):
        delay([], threshold=1)
