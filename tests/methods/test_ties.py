"""A count that equals its mean, but for rounding."""

import numpy as np
import pytest

from spatt.methods.large_deviations import BAHADUR_RAO, CHERNOFF, log_approximations
from spatt.pmc.pgf.law import Law


class Poisson(Law):
    def evaluate(self, theta):
        return 100 * np.expm1(theta)


@pytest.mark.parametrize(("form", "value"), [(BAHADUR_RAO, 0.5), (CHERNOFF, 1)])
@pytest.mark.parametrize("upper", [False, True])
def test_large_deviations_do_not_depend_on_the_rounding_of_the_mean(form, value, upper):
    means = 100 + np.array([-1e-12, -2e-14, 0, 2e-14, 1e-12])
    logs = log_approximations(form, Poisson(1), np.full(5, 100), means, np.full(5, upper))
    assert np.exp(logs) == pytest.approx([value] * 5)
