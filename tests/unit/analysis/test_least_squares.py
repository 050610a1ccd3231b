import numpy as np
import pytest

from bootmatrix.analysis.least_squares import fit_rounds


@pytest.mark.parametrize(("rounds", "configs"), [(3, 12), (12, 3), (6, 6)])
@pytest.mark.parametrize("is_split", [False, True])
def test_the_fit_is_that_of_the_whole_design_matrix_whichever_side_is_solved(rounds, configs, is_split):
    random = np.random.default_rng(1)
    values = random.normal(size=(rounds, configs))
    values[1:, 1:][random.random((rounds - 1, configs - 1)) < 0.3] = np.nan
    connected = np.arange(1, configs)
    if is_split:
        # The last config has the last round to itself.
        values[-1, :-1] = values[:-1, -1] = np.nan
        values[-1, -1], connected = 1, connected[:-1]
    present = ~np.isnan(values)
    of_round, of_config = np.nonzero(present)
    design = np.hstack([np.eye(configs)[of_config], np.eye(rounds)[of_round]])
    solver = np.linalg.pinv(design)
    contrasts, hat = solver[connected] - solver[0], design @ solver

    fit = fit_rounds(values)

    assert fit.effects[connected] - fit.effects[0] == pytest.approx(contrasts @ values[present])
    assert fit.dilution(connected, connected * 0) == pytest.approx((contrasts**2).sum(1))
    assert fit.residuals[present] == pytest.approx(values[present] - hat @ values[present])
    assert fit.freedom[present] == pytest.approx(1 - np.diag(hat))
    assert fit.df == present.sum() - np.linalg.matrix_rank(design)


def test_the_fit_of_many_configs_holds_no_table_of_configs_by_configs():
    values = np.random.default_rng(1).normal(size=(3, 500))
    assert max(np.size(array) for array in vars(fit_rounds(values)).values()) == values.size
