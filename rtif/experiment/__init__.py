"""Judge models on held-out people: one by nested cross-validation, or many on the same folds."""

from rtif.experiment.running import (
    PAPER_PROTOCOL,
    Model,
    Protocol,
    all_models,
    newer_models,
    paper_models,
    run_experiment,
    untuned_models,
)

__all__ = [
    "PAPER_PROTOCOL",
    "Model",
    "Protocol",
    "all_models",
    "newer_models",
    "paper_models",
    "run_experiment",
    "untuned_models",
]
