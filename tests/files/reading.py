"""One small table, and the check that a file of it was read as it was meant."""

import numpy as np
import pandas as pd
import pyreadstat
from numpy.testing import assert_array_equal

from rtif.features import FeatureEncoding
from rtif.files import read_cohort

TABLE = pd.DataFrame(
    {
        "time": [1200.5, 30, 0, 7],
        "event": [1, 0, 1, 0],
        "marker": [0.25, np.nan, -1.5, 1234],
        "region": ["Süd", "north, far", "Süd", None],
    }
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "parquet": pd.DataFrame.to_parquet,
}


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_cohort(path, **{"time": "time", "event": "event"} | options)


def assert_clean(data):
    columns = FeatureEncoding.learn(data.X).encode(data.X)
    assert_array_equal(columns, [TABLE["marker"], [1, 2, 1, np.nan]])
    assert_array_equal(data.y.to_numpy(float), TABLE[["time", "event"]])
