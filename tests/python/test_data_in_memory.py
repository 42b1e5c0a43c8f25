"""Arrays, schedules and labelled runs from NumPy and pandas."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from pytest import approx

import odewire as ow

ROW_SUMS = """array C
for i in 1..size(C); x[i]' = sum(C[i,j] for j in 1..size(C, 2)); x[i](0) = 0; end
time 0 to 1"""
MATRIX = [[1, 2, 0], [0, 0, 7]]
CLOCKS = "k = 1; for i in 1..30; v[i]' = k*i; v[i](0) = 0; when v[i] > 28.5; end; time 0 to 1"


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        tuple(map(tuple, MATRIX)),
        np.asfortranarray(MATRIX),
        pd.DataFrame(MATRIX, index=["young", "old"]),
        pd.DataFrame(MATRIX, index=pd.Index([5, 15], name="age")),
        scipy.sparse.csr_matrix(MATRIX),
    ],
)
def test_any_matrix_sets_an_array(matrix):
    for result in (
        ow.Model(ROW_SUMS).simulate(set={"C": matrix}),
        pickle.loads(pickle.dumps(ow.Model(ROW_SUMS, {"C": matrix}))).simulate(),
    ):
        assert result["x"][-1] == approx([3, 7])


def test_a_list_is_set_at_any_length():
    model = ow.Model("k = [1]; for i in 1..size(k); x[i]' = k[i]; x[i](0) = 0; end")
    for values in ([2], np.arange(12), pd.Series([3, 4], index=[7, 9])):
        assert model.simulate(at=[1], set={"k": values})["x"][0] == approx(list(values))
    with pytest.raises(ow.ModelError, match=r"k\[2\] is not a finite"):
        model.simulate(at=[1], set={"k": [1, np.nan]})


def test_a_file_that_a_run_names_is_read_anew(tmp_path):
    model, path = ow.Model(ROW_SUMS), tmp_path / "c.csv"
    for number in (1, 2):
        path.write_text(f"{number}\n5\n")
        assert model.simulate(set={"C": path})["x"][-1] == approx([number, 5])


def test_elements_come_with_an_axis_for_each_index():
    text = "for j in 1..3; for i in 1..2; u[i,j]' = 10*i + j; u[i,j](0) = 0; end; end"
    result = ow.Model(text).simulate(at=[1])
    assert result["u"] == approx(np.array([[[11, 12, 13], [21, 22, 23]]]))
    assert result["u[*,2]"] == approx(np.array([[12, 22]]))


def test_a_model_may_leave_its_table_to_the_run():
    model = ow.Model("table w steps; x' = w(t); x(0) = 0; time 0 to 3")
    assert "must set" in repr(model)
    assert model.simulate(set={"w": ([0, 1], [5, 2])})["x"][-1] == approx(9)
    with pytest.raises(ow.ModelError, match="'w' has no data"):
        model.simulate()


def test_a_component_takes_a_schedule_and_an_array():
    tank = ow.Component("tank").table("doses").array("share").rate("A", 0).initial("A", 0)
    tank.event("at doses: A += share[2]*doses.amt")
    doses = pd.DataFrame({"time": [2.0, 1, 1], "amt": [100, 10, 1]})
    result = ow.Model(tank).simulate(to=3, set={"doses": doses, "share": [0, 2]})
    assert [(event.before[0], event.after[0]) for event in result.events] == [
        (0, 20),
        (20, 22),
        (22, 222),
    ]


def test_a_frame_is_a_schedule_as_its_file_is():
    def left(**columns):
        model = ow.Model("table d; x' = -x; x(0) = 0; at d: x += d.amt")
        return model.simulate(to=8, set={"d": pd.DataFrame(columns)})["x"][-1]

    amt = [100, 100]
    assert left(ID=[7, 7], time=[4, 0], amt=amt) == approx(100 * (np.exp(-8) + np.exp(-4)))
    with pytest.raises(ow.ModelError, match="'ID' is no time"):
        left(ID=[7, 8], time=[0, 4], amt=amt)
    with pytest.raises(ow.ModelError, match="put 'time' first"):
        left(amt=amt, time=[0, 4])
    with pytest.raises(ow.ModelError, match="finite first column"):
        left(ID=[7, 7], time=[0, np.nan], amt=amt)


def test_labels_and_events_come_back_from_a_sweep(tmp_path):
    runs = pd.DataFrame({"name": ["slow", "usual"], "k": [0.5, 1]})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    with ThreadPoolExecutor(1) as pool:
        for table, executor in ((runs, pool), (tmp_path / "runs.csv", None)):
            result = ow.Model(CLOCKS).sweep(table=table, events=True, executor=executor)
            assert list(result.to_pandas()["name"]) == ["slow", "usual"]
            assert [(run, event.instance, event.time) for run, event in result.events] == [
                (1, "i = 30", approx(28.5 / 30)),
                (1, "i = 29", approx(28.5 / 29)),
            ]


def test_an_array_is_drawn_as_a_heat_map(pyplot):
    result = ow.Model(CLOCKS).simulate(to=3)
    heat, raster, *_ = result.plot("v").figure.axes
    assert heat.collections[0].get_array().shape[0] == 30
    assert sorted(raster.lines[0].get_ydata()) == list(range(10, 31))
    assert len(result.plot("v[*]", lines=True).lines) == 30


def test_a_steady_state_has_its_outputs():
    assert ow.Model("x' = 2 - 4*x; x(0) = 0; flux = 4*x").steady()["flux"] == approx(2)
