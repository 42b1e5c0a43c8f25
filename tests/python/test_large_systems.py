"""Large systems take the cheapest way that is right: explicit or stiff, compiled or called."""

import numpy as np
import pytest
import scipy.integrate
import scipy.sparse

from odewire import ModelError, odeint, solve_ivp


def heat(n):
    """The rates, the slowest mode and its rate of decay."""

    def rates(t, y):
        change = -2 * y
        change[1:] += y[:-1]
        change[:-1] += y[1:]
        return n * n * change

    angle = np.pi / (n + 1)
    return rates, np.sin(angle * np.arange(1, n + 1)), 4 * n * n * np.sin(angle / 2) ** 2


def advect(n, end):
    y0 = np.exp(-100 * (np.arange(n) / n - 0.5) ** 2)
    result = solve_ivp(lambda t, y: n * (np.roll(y, 1) - y), (0, end), y0, compile=False)
    growth = np.exp(end * n * (np.exp(-2j * np.pi * np.arange(n) / n) - 1))
    np.testing.assert_allclose(result.y[:, -1], np.fft.ifft(growth * np.fft.fft(y0)), atol=0.01)
    return result


def test_a_dense_jacobian_is_not_made_for_little_explicit_work():
    assert advect(500, 1).njev == 0


def test_lost_trials_are_a_small_part_of_a_run():
    result = advect(300, 5)
    assert 300 * result.njev < result.nfev / 3


@pytest.mark.parametrize("n", [50, 400])
@pytest.mark.parametrize("known", ["nothing", "band", "sparsity", "jacobian"])
def test_a_stiff_called_system_turns_stiff(n, known):
    rates, mode, decay = heat(n)
    matrix = n * n * scipy.sparse.diags([1.0, -2, 1], [-1, 0, 1], (n, n))
    options = {
        "nothing": {},
        "band": {"lband": 1, "uband": 1},
        "sparsity": {"jac_sparsity": matrix},
        "jacobian": {"jac": matrix.toarray()},
    }[known]
    result = solve_ivp(rates, (0, 0.5), mode, rtol=1e-6, atol=1e-9, compile=False, **options)
    np.testing.assert_allclose(result.y[:, -1], np.exp(-0.5 * decay) * mode, atol=1e-6)
    assert result.nfev < 600


def test_a_sparsity_may_lack_the_diagonal():
    def rates(t, y):
        return [y[1], -1000 * y[0] - 1001 * y[1]]

    options = {"jac_sparsity": [[0, 1], [1, 1]], "rtol": 1e-8, "atol": 1e-10, "compile": False}
    result = solve_ivp(rates, (0, 5), [1, -1], "BDF", **options)
    assert result.y[0, -1] == pytest.approx(np.exp(-5), rel=1e-5)
    assert result.nfev < 400


def test_a_huge_called_system_never_gets_a_dense_jacobian():
    n = 20_000
    rates, mode, decay = heat(n)
    end = 100 / n**2
    result = solve_ivp(rates, (0, end), mode + np.resize([1e-3, -1e-3], n), compile=False)
    np.testing.assert_allclose(result.y[:, -1], np.exp(-decay * end) * mode, atol=1e-3)
    assert result.njev == 0
    with pytest.raises(ModelError, match=r"20000 by 20000.*band or sparsity"):
        solve_ivp(rates, (0, 1), mode, "BDF", compile=False)
    banded = odeint(rates, mode, [0, 0.1], ml=1, mu=1, tfirst=True, compile=False)
    np.testing.assert_allclose(banded[-1], np.exp(-0.1 * decay) * mode, atol=1e-6)


def test_a_dense_jacobian_is_not_derived_for_little_explicit_work():
    def all_pairs(t, y):
        return 100 * (y - y[:, np.newaxis]).mean(axis=1)

    result = solve_ivp(all_pairs, (0, 1), np.linspace(0, 1, 300), t_eval=[1])
    np.testing.assert_allclose(result.y, 0.5, atol=1e-2)
    assert result.njev == 0


@pytest.mark.parametrize(("end", "compiled"), [(1, False), (2000, True)])
def test_array_code_is_compiled_only_if_the_run_repays_that(end, compiled):
    def rates(t, y):
        return np.concatenate([y[150:], -y[:150]]) * 1.0

    result = solve_ivp(
        rates, (0, end), np.repeat([0.0, 1], 150), t_eval=[end], rtol=1e-8, atol=1e-8
    )
    np.testing.assert_allclose(result.y[:150], np.sin(end), atol=1e-5)
    assert result.compiled == compiled


@pytest.mark.parametrize(
    ("pulse", "area"),
    [
        (lambda t: 1.0 if 5 < t < 5.01 else 0.0, 0.01),
        (lambda t: np.exp(-(((t - 5) / 0.01) ** 2)), 0.01 * np.sqrt(np.pi)),
        (lambda t: max(0, 1 - 100 * abs(t - 5)), 0.01),
        (lambda t: np.interp(t, [0, 5, 5.01, 5.02], [0, 0, 1, 0]), 0.01),
    ],
)
def test_large_arrays_hide_no_pulse(pulse, area):
    result = solve_ivp(lambda t, y: (np.roll(y, 1) - y) / 9 + pulse(t), (0, 9), np.zeros(400))
    np.testing.assert_allclose(result.y[:, -1], area, rtol=1e-3)


def test_a_mean_leaves_the_jacobian_cheap():
    y0 = np.linspace(0, 1, 2000)
    result = solve_ivp(lambda t, y: 1e4 * (y.mean() - y), (0, 1), y0, t_eval=[1])
    np.testing.assert_allclose(result.y, 0.5, atol=1e-3)
    assert result.compiled
    assert result.nfev < 500


def test_many_kinks_that_are_never_passed_stay_compiled():
    rates, mode, decay = heat(300)
    result = solve_ivp(lambda t, y: rates(t, np.maximum(y, -1)), (0, 0.1), mode, rtol=1e-6)
    np.testing.assert_allclose(result.y[:, -1], np.exp(-0.1 * decay) * mode, atol=1e-5)
    assert result.compiled


def test_a_pulse_in_time_is_found_among_many_kinks():
    result = solve_ivp(lambda t, y: np.maximum(-y, 0) + (5 < t < 5.01), (0, 9), np.ones(300))
    np.testing.assert_allclose(result.y[:, -1], 1.01)


@pytest.mark.parametrize("spike", [0.04, 500])
def test_one_odd_sample_in_long_data_counts(spike):
    times = np.linspace(0, 20, 20_001)
    data = np.cos(times)
    data[12_345] += spike
    result = solve_ivp(lambda t, y: [np.interp(t, times, data)], (0, 20), [0], rtol=1e-6)
    assert result.y[0, -1] == pytest.approx(np.trapezoid(data, times), abs=1e-6)
