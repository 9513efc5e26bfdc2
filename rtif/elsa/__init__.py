"""From an ELSA download to one table a disease. Not yet run on a real download."""

from rtif.elsa.codebook import Codebook, load_codebook
from rtif.elsa.diagnoses import diagnosed_by_wave, last_known_free
from rtif.elsa.harmonizing import Harmonized, harmonize
from rtif.elsa.paper import paper_table
from rtif.elsa.simulation import simulate, synthetic_download
from rtif.elsa.targets import derive_targets, died_first

__all__ = [
    "Codebook",
    "Harmonized",
    "derive_targets",
    "diagnosed_by_wave",
    "died_first",
    "harmonize",
    "last_known_free",
    "load_codebook",
    "paper_table",
    "simulate",
    "synthetic_download",
]
