"""Tell a student whether an answer is right, and never stop the notebook."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

RIGHT = "✓ Right."


def check(answer: Any, expected: Any, *, within: float = 1e-6, hint: str = "") -> None:
    """Print whether ``answer`` is right. An answer of ``...`` has not been tried yet.

    Parameters
    ----------
    expected
        A number, text, a set, a sequence or a mapping; or a function that says whether
        an answer is right.
    within : float
        How far off each number may be.
    hint : str
        Shown after a wrong answer.

    Examples
    --------
    >>> check([0.33, 0.5], [1 / 3, 1 / 2], within=0.01)
    ✓ Right.
    >>> check(4, 5, hint="Count Ada too.")
    ✗ Not yet. Count Ada too.
    """
    if answer is ...:
        print("Not answered yet.")
        return
    try:
        is_right = bool(expected(answer)) if callable(expected) else _same(answer, expected, within)
    except (AttributeError, LookupError, TypeError, ValueError):
        print(f"✗ Your answer, of type {type(answer).__name__}, is not in the form asked for.")
        return
    print(RIGHT if is_right else f"✗ Not yet. {hint}".strip())


def _same(answer: Any, expected: Any, within: float) -> bool:
    if isinstance(expected, str):
        return answer == expected
    if isinstance(expected, set):
        return set(answer) == expected
    if isinstance(expected, Mapping):
        return len(answer) == len(expected) and all(
            _same(answer[key], value, within) for key, value in expected.items()
        )
    if isinstance(answer, pd.Series) and isinstance(expected, pd.Series):
        return _same(answer, expected.to_dict(), within)
    if np.shape(answer) != np.shape(expected):  # or one number would be compared with many
        raise ValueError("The shapes differ.")
    if np.asarray(expected).dtype.kind in "OU":
        return list(answer) == list(expected)
    return np.allclose(answer, expected, rtol=0, atol=within, equal_nan=True)
