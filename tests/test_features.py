import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

import rtif
from rtif.datasets import open_cohorts, other_cohorts
from rtif.features import FeatureEncoding, UnfamiliarDataWarning, UnseenLevelWarning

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
        (["950", "007", None, "07", "V10"], [3, 1, nan, 2, 4]),
        ([950, "007", 120], [3, 1, 2]),  # as pandas reads a sheet
        (pd.Categorical(["12", "340", "5"]), [1, 2, 3]),
        (pd.array([12, 340, 5], object), [12, 340, 5]),
        ([12, "340", 5], [12, 340, 5]),
        (["-3", "12", "0"], [-3, 12, 0]),
        (["0", "1", "1"], [0, 1, 1]),
        (["Yes", "yes", " YES ", "No", "no", "yES"], [2, 2, 2, 1, 1, 2]),
        (pd.Categorical(["M", "m", "F", "f"]), [2, 2, 1, 1]),
        (["Stage II", "stage  ii", "Stage\u00a0I", "STAGE I"], [2, 2, 1, 1]),
        (["AA", "Aa", "aa"], [1, 2, 3]),
        (["AABB", "Aabb", "aabb"], [1, 2, 3]),
        (["type AA", "type Aa"], [1, 2]),
        (["AB", "Ab", "aB", "ab"], [1, 2, 3, 4]),
        (["CcDEe", "ccDEE", "CCDee"], [2, 3, 1]),
        (["G30Z", "G30z"], [1, 2]),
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
        (["007", "120"], [120, 7], [2, 1]),
        (["007", "120"], [7.0, nan], [1, nan]),
        ([1, 20], ["020", "3"], [20, 3]),
        (["Yes", "No"], ["NO", " yes"], [1, 2]),
        (["a", "b"], ["B", "A"], [2, 1]),
        (["AA", "Aa", "other"], ["Other", "Aa"], [3, 2]),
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
        (["12", "340", "5"], "'x' has digits as text.*'category'.*to_numeric"),
        (pd.array(["12", "340", None, "5"], "string"), "'x' has digits as text"),
        ([f"{i % 20 + 0.5:04}" for i in range(60)], r"'x' has leading zeros \('00.5'"),
        (["05"] + [str(i % 20) for i in range(60)], r"'x' has leading zeros \('05'\)"),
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


@pytest.mark.parametrize(
    ("train", "new"), [(["AA", "Aa"], "aa"), (["07", "007"], 7), (["042", "950"], "0042")]
)
def test_a_code_is_not_taken_for_one_that_only_resembles_it(train, new):
    with pytest.warns(UnseenLevelWarning):
        assert_array_equal(encode(train, [new]), [nan])


def test_a_level_is_shown_in_its_commonest_spelling():
    X = pd.DataFrame({"x": ["YES", "yes ", "yes", "No", "no", "No"]})
    assert FeatureEncoding.learn(X).levels == {"x": {"No": 1, "yes": 2}}


def test_gaps_are_filled_with_codes_and_spellings_that_exist():
    rng = np.random.default_rng(0)
    spellings = {"site": ["010", "020", "950"], "smokes": ["Yes", "YES", "No", "NO"]}
    X = pd.DataFrame({name: rng.choice(values, 90) for name, values in spellings.items()})
    gappy = X.mask(rng.random(X.shape) < 0.2)
    filled = rtif.MissForest(5, random_state=0).fit_transform(gappy)
    assert {name: set(filled[name]) for name in X} == {name: set(X[name]) for name in X}
    assert filled.where(gappy.notna()).equals(gappy)


def clinic(n=500, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.uniform(40, 90, n),
            "glucose": rng.lognormal(4.6, 0.25, n),
            "weight": rng.normal(78, 14, n),
            "crp": rng.lognormal(1, 1.2, n),
            "rare": 1 * (np.arange(n) < 2),
            "seldom": np.where(np.arange(n) % 10, nan, 1.5),
            "sex": rng.choice(["F", "M"], n),
        }
    )


@pytest.mark.parametrize(
    ("name", "factor", "n"),
    [
        ("age", 12, 100),
        ("age", 12, 1),
        ("age", 1 / 12, 100),
        ("glucose", 1 / 18, 100),
        ("glucose", 1 / 18, 1),
        ("weight", 2.2, 100),
        ("crp", 100, 100),
    ],
)
def test_other_units_are_named(name, factor, n):
    new = clinic(n, seed=1)
    with pytest.warns(UnfamiliarDataWarning, match=f"'{name}' is about .* but was mostly"):
        FeatureEncoding.learn(clinic()).encode(new.assign(**{name: new[name] * factor}))


def test_a_stray_value_in_training_does_not_hide_other_units():
    glucose = clinic()["glucose"]
    with pytest.warns(UnfamiliarDataWarning):
        encode([0, *glucose], glucose / 18)


@pytest.mark.parametrize("name", ["age", "sex"])
def test_a_column_that_has_become_blank_is_named(name):
    with pytest.warns(UnfamiliarDataWarning, match=f"'{name}' is blank in all 10 rows"):
        FeatureEncoding.learn(clinic()).encode(clinic(10).assign(**{name: None}))


@pytest.mark.filterwarnings("error")
def test_honest_people_and_groups_pass_in_silence():
    encoding, new = FeatureEncoding.learn(clinic()), clinic(100_000, seed=1)
    for name in ("age", "glucose", "weight", "crp"):
        encoding.encode(new.nlargest(1, name))
        encoding.encode(new.nsmallest(1, name))
        encoding.encode(new[:2].assign(**{name: nan}))
    encoding.encode(new[:20].assign(seldom=nan, rare=1))
    encoding.encode(new[new["age"] > 88])


@pytest.mark.filterwarnings("error")
def test_no_fold_of_an_open_cohort_is_unfamiliar():
    for X, _ in (open_cohorts() | other_cohorts()).values():
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            FeatureEncoding.learn(X.iloc[train]).encode(X.iloc[test])


def test_no_ones_extreme_value_is_stored():
    X = clinic()[["age", "glucose", "weight", "crp"]]
    stored = pickle.dumps(FeatureEncoding.learn(X))
    assert not [value for value in [*X.min(), *X.max()] if np.float64(value).tobytes() in stored]
