import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sksurv.util import Surv

from rtif.outcome import check_outcome


def outcome(**changes):
    y = pd.DataFrame({"time": [0, 5, 9], "event": [1, 0, 1]} | changes)
    return y.set_axis(["a", "b", "c"])


@pytest.mark.parametrize(
    "event",
    [
        [True, False, True],
        [1.0, 0.0, 1.0],
        ["1", "0", "1"],
        ["1.0", " 0", 1],
        ["Yes", "no", "TRUE"],
        pd.Categorical([1, 0, 1], categories=[1, 0]),
        pd.Categorical(["1", "0", "1"], categories=["1", "0"]),
        pd.array([True, False, True], "boolean"),
        pd.array([1, 0, 1], "Int8"),
        pd.array(["1", "0", "1"], "string"),
    ],
)
def test_events_are_read_by_value(event):
    assert_array_equal(check_outcome(outcome(event=event)).event, [True, False, True])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"event": [1, 2, 2]}, r"holds 1, 2 \(see rows 'b', 'c'\).*== 2"),
        ({"event": [0, 1, 2]}, "holds 0, 1, 2"),
        ({"event": [0, -9, 1]}, "holds -9, 0, 1"),
        ({"event": ["dead", "alive", "dead"]}, "holds 'alive', 'dead'"),
        ({"event": [1, None, 0]}, "'event' is missing in row 'b'"),
        ({"event": [0, 0, 0]}, "no events"),
        ({"time": [1, np.nan, 2]}, "'time' must be a finite number, but is nan in row 'b'"),
        ({"time": pd.array([1, None, 2], "Int64")}, "row 'b'"),
        ({"time": [1, 2, np.inf]}, "inf in row 'c'"),
        ({"time": [1, ">5", 2]}, "'>5' in row 'b'"),
        ({"time": [-1, 2, 3]}, "negative: -1 in row 'a'"),
        ({"time": pd.to_timedelta([1, 2, 3], "D")}, "plain numbers"),
        ({"upper": [9, 4, 9]}, "'upper' is below 'time' in censored row 'b'"),
        ({"upper": [9, np.nan, 9]}, "'upper' must be a finite number.*row 'b'"),
    ],
)
def test_bad_values_are_refused_by_row(changes, message):
    with pytest.raises(ValueError, match=message):
        check_outcome(outcome(**changes))


def test_upper_may_equal_time_and_is_not_read_for_events():
    assert_array_equal(check_outcome(outcome(upper=[np.nan, 5, 2])).upper, [0, 5, 9])


def test_structured_arrays():
    pairs = Surv.from_arrays([True, False, True], [0, 5, 9], "died", "days")
    for y in (pairs, outcome().to_records(index=False)):
        checked = check_outcome(y)
        assert_array_equal(checked.time, [0, 5, 9])
        assert_array_equal(checked.event, [True, False, True])


@pytest.mark.parametrize(
    "y", [None, np.ones((3, 2)), outcome()["time"], outcome().rename(columns={"event": "status"})]
)
def test_other_shapes_are_refused(y):
    with pytest.raises(ValueError, match=r"'time' and .*'event'"):
        check_outcome(y)


def test_a_long_list_of_rows_is_cut_short():
    with pytest.raises(ValueError, match="rows 0, 1, 2, 3, 4 and 1,995 more"):
        check_outcome(pd.DataFrame({"time": [-1] * 2000, "event": 1}))


ROWS = pd.DataFrame({"id": [1, 1, 2], "entry": [0, 2, 0], "time": [2, 5, 4], "event": [0, 1, 0]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"entry": [0, 5, 0]}, "'entry' is not before 'time' in row 1"),
        ({"entry": [0, 2, np.nan]}, "'entry' must be a finite number.* row 2"),
        ({"entry": [0, 1, 0]}, "overlap in row 1"),
        ({"event": [1, 0, 0]}, "before the last row of its 'id' in row 0"),
        ({"competing": [1, 0, 0]}, "before the last row of its 'id' in row 0"),
        ({"competing": [0, 1, 0]}, "both marked in row 1"),
        ({"competing": [0, 0, -9]}, "'competing' must be 0.* -9 in row 2"),
        ({"weight": [1, 1, 0]}, "'weight' is not above 0 in row 2"),
        ({"id": [1, 1, None]}, "'id' is missing in row 2"),
    ],
)
def test_rows_that_cannot_be_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        check_outcome(ROWS.assign(**change))


def test_a_start_meets_a_stop_that_differs_by_rounding_error():
    outcome = check_outcome(ROWS.assign(entry=[0, 0.3, 0], time=[0.1 + 0.2, 5, 4]))
    assert outcome.entry[1] == outcome.time[0]


def test_an_unknown_column_is_refused():
    with pytest.raises(ValueError, match="y has 'tstart', which no model would use"):
        check_outcome(pd.DataFrame({"time": [1, 2], "event": [1, 0], "tstart": 0}))
