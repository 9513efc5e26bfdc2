import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from rtif.features import FeatureEncoding, UnseenLevelWarning

nan = np.nan


def encode(train, new=None):
    train = pd.DataFrame({"x": train})
    return FeatureEncoding.learn(train).encode(train if new is None else pd.DataFrame({"x": new}))[
        0
    ]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([1.5, nan, -2], [1.5, nan, -2]),
        ([True, False, True], [1, 0, 1]),
        ([True, None, False], [1, nan, 0]),
        (pd.array([True, None, False], "boolean"), [1, nan, 0]),
        (pd.array([4, None, 2], "Int64"), [4, nan, 2]),
        (["10", " 2.5", ""], [10, 2.5, nan]),
        (["b", None, "a", " ", "b "], [2, nan, 1, nan, 2]),
        (pd.array(["b", None, "a"], "string"), [2, nan, 1]),
        (pd.Categorical(["b", None, "a"], categories=["z", "b", "a"]), [2, nan, 1]),
        (pd.Categorical([30, 10, 20]), [3, 1, 2]),
        ([None, None], [nan, nan]),
        (["", " "], [nan, nan]),
        (["<=20", "20-50", ">50", "May"], [2, 1, 3, 4]),
        (["same", "same"], [1, 1]),
    ],
)
def test_ordinary_columns(column, expected):
    assert_array_equal(encode(column), expected)


@pytest.mark.parametrize(
    ("train", "new", "expected"),
    [
        ([1, 2], [None, None], [nan, nan]),
        (["a", "b"], [nan, nan], [nan, nan]),
        ([nan, nan], ["a", "b"], [nan, nan]),
        (["a", "b"], pd.Categorical(["b", "a"], categories=["b", "a"]), [2, 1]),
        (pd.Categorical([10, 20]), [20.0, nan], [2, nan]),
        (pd.Categorical(["10", "20"]), [20, 10], [2, 1]),
    ],
)
def test_a_column_may_change_its_storage_after_training(train, new, expected):
    assert_array_equal(encode(train, new), expected)


def test_an_unseen_level_is_missing_with_a_warning():
    with pytest.warns(UnseenLevelWarning, match="'x' has levels not seen in training: 'c'"):
        assert_array_equal(encode(["a", "b"], ["c", "b"]), [nan, 2])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, np.inf, 2], "'x' is infinite: inf in row 1"),
        (pd.date_range("2020", periods=3), "'x' holds dates"),
        (pd.date_range("2020", periods=3).date, "'x' holds dates"),
        (pd.to_timedelta([1, 2], "D"), "'x' holds dates"),
        (["2020-01-31", "2020-02-01", "2020-02-01"], "'x' holds dates"),
        (["08:30", "9:15:00"], "'x' holds dates"),
        (["2020m1", "2020q3"], "'x' holds dates"),
        (["1 Q 2020", "3 Q 2021"], "'x' holds dates"),
        (["5 juil. 2020", "17. März 2019"], "'x' holds dates"),
        (["1'200", "3'400.50"], "'x' holds numbers, but also"),
        (["31/01/2020", "1/2/2020"], "'x' holds dates"),
        ([f"P{i}" for i in range(50)], "'x' looks like an identifier"),
        (pd.Categorical(range(50)), "'x' looks like an identifier"),
        ([f"L{i % 5000}" for i in range(10_000)], "'x' has 5,000 levels"),
        (["1.2", "<0.5", "3"], "'x' holds numbers, but also '<0.5' in row 1"),
        ([1.2, 0.7] + ["<0.5"] * 8, "'<0.5' in rows 2, 3"),
        (["1,5", "2,5", "3,5", "4"], "'x' holds numbers, but also '1,5'"),
        (["3 Jan 2020", "Feb 4, 2020", "05mar2020", "unknown"], "'x' holds dates"),
        ([f"{i % 20}%" for i in range(60)], "'x' holds numbers, but also '0%'"),
        ([f"{i % 20}.5 kg" for i in range(60)], "'x' holds numbers"),
        ([1j, 2j], "Complex data"),
        ([[1], [2]], "real numbers or labels"),
    ],
)
def test_unusable_columns_are_named(column, message):
    with pytest.raises(ValueError, match=message):
        encode(column)


def test_stray_text_is_refused_after_training_too():
    with pytest.raises(ValueError, match=r"'<0\.5' in row 1"):
        encode([1.0, 2.0], [3, "<0.5"])


@pytest.mark.parametrize("name", ["id", "ID", "patient_id", "PatientID", "idauniq", "Unnamed: 0"])
def test_numbered_rows_are_refused_when_the_name_says_so(name):
    with pytest.raises(ValueError, match=f"'{name}' looks like an identifier"):
        FeatureEncoding.learn(pd.DataFrame({name: np.arange(50) * 3}))


def test_other_distinct_numbers_are_features():
    X = pd.DataFrame({"uric_acid": range(50), "income": range(50), "clinic_id": [1, 2] * 25})
    assert_array_equal(FeatureEncoding.learn(X).encode(X).T, X)


def test_columns_are_matched_by_name():
    X = pd.DataFrame({"a": [1, 2], "b": ["u", "v"]})
    encoding = FeatureEncoding.learn(X)
    for same in (X[["b", "a"]], X.assign(extra=0), X.to_numpy(), [[1, "u"], [2, "v"]]):
        assert_array_equal(encoding.encode(same), [[1, 2], [1, 2]])
    with pytest.raises(ValueError, match="X lacks 'b'"):
        encoding.encode(X[["a"]])
    with pytest.raises(ValueError, match="X has 3 features"):
        encoding.encode(np.ones((2, 3)))


def test_encoding_leaves_the_table_alone():
    X = np.asfortranarray(np.ones((3, 2)))
    assert not np.shares_memory(FeatureEncoding.learn(X).encode(X), X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(3), "Reshape your data"),
        (np.ones((3, 0)), "0 feature"),
        (sparse.eye(3), "sparse"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named 'a'"),
    ],
)
def test_unusable_tables(X, message):
    with pytest.raises(ValueError, match=message):
        FeatureEncoding.learn(X)


def test_an_id_that_repeats_is_refused_too():
    with pytest.raises(
        ValueError, match="'SUBJID' looks like an identifier, and it repeats in rows 1, 3"
    ):
        FeatureEncoding.learn(pd.DataFrame({"SUBJID": np.arange(60) // 2}))
