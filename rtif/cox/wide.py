"""Shrink a table with more columns than its events can support to a few hundred directions."""

import numpy as np
from scipy.linalg import eigh

from rtif.cox.solver import PartialLikelihood
from rtif.outcome import Outcome

_MOST_COMPONENTS, _MOST_SINGLES = 300, 30


def principal_directions(Z: np.ndarray) -> np.ndarray:
    """Give the directions in which the rows of `Z` differ most, one a column.

    A ridge on all of a table's principal components is a ridge on its columns, and a ridge shrinks
    the last components almost to nothing. The work is done on the table's smaller side.
    """
    is_tall = len(Z) >= Z.shape[1]
    side = min(Z.shape)
    wanted = [max(side - _MOST_COMPONENTS, 0), side - 1]
    squares, vectors = eigh(Z.T @ Z if is_tall else Z @ Z.T, subset_by_index=wanted)
    is_real = squares > 1e-9 * squares[-1]
    squares, vectors = squares[is_real], vectors[:, is_real]
    directions = vectors if is_tall else Z.T @ vectors / np.sqrt(squares)
    return directions / np.sqrt(squares.mean() / len(Z))  # so that a typical score has variance 1


def clear_columns(Z: np.ndarray, outcome: Outcome, held_out: np.ndarray) -> np.ndarray:
    """Give the columns that explain more of what the ridge missed than chance would, among so many.

    A ridge would spread such an effect thinly over all the columns, so each is also fitted alone.
    """
    expected = outcome.weights * PartialLikelihood(outcome).expected_events(np.exp(held_out))
    scores = (outcome.weights * outcome.event - expected) @ Z
    squares = scores**2 / (np.einsum("i,ij,ij->j", expected, Z, Z) + 1)
    strongest = np.argsort(-squares, kind="stable")[:_MOST_SINGLES]
    return strongest[squares[strongest] > 2 * np.log(Z.shape[1])]
