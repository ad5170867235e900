import math

import numpy as np
import pytest

from downwind_models.scores import Confusion


def test_a_case_worked_out_on_paper():
    truth = np.repeat([False, False, True, True], [15, 10, 5, 20])
    predicted = np.repeat([False, True, False, True], [15, 10, 5, 20])
    scored = Confusion.of(truth, predicted)
    assert scored.counts.tolist() == [[15, 10], [5, 20]]
    assert (scored.accuracy, scored.kappa) == pytest.approx((0.7, 0.4))
    assert (scored.precision(), scored.recall(), scored.recall(0)) == pytest.approx((2 / 3, 0.8, 0.6))
    assert (scored.f1(), scored.iou()) == pytest.approx((8 / 11, 4 / 7))


def test_many_small_classes_on_a_large_raster_are_all_counted():
    truth, predicted = np.random.default_rng(0).integers(0, 20, (2, 1100, 1000), np.uint8)
    scored = Confusion.of(truth, predicted, 20)
    assert scored.counts.sum() == truth.size
    assert scored.counts[19, 3] == np.sum((truth == 19) & (predicted == 3))
    assert abs(scored.kappa) < 0.002


def test_a_score_that_is_not_defined_is_nan():
    nothing = Confusion.of([False] * 3, [False] * 3)
    assert nothing.accuracy == 1
    assert all(map(math.isnan, [nothing.kappa, nothing.precision(), nothing.f1(), nothing.iou()]))
    assert math.isnan(Confusion.of([], []).accuracy)


@pytest.mark.parametrize("predicted", [[0, 2], [0, -1], [0.0, 0.7], [0]])
def test_what_is_not_a_class_for_each_cell_is_refused(predicted):
    with pytest.raises(ValueError, match=r"Classes|shapes"):
        Confusion.of([0, 1], predicted)
