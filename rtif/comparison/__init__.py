"""What ``rtif compare`` does: every model on one cohort, and a report."""

from rtif.comparison.scoring import Comparison, describe_cohort

__all__ = ["Comparison", "describe_cohort"]
