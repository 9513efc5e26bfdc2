"""The one place where ``X`` is checked and encoded, and the guard against leaks in it."""

from rtif.features.encoding import (
    ChangedColumnWarning,
    FeatureEncoding,
    UnfamiliarDataWarning,
    UnseenLevelWarning,
    as_table,
    identifier_error,
)

__all__ = [
    "ChangedColumnWarning",
    "FeatureEncoding",
    "UnfamiliarDataWarning",
    "UnseenLevelWarning",
    "as_table",
    "identifier_error",
]
