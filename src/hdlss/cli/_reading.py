"""Reads the data files that a command names."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from hdlss._core.state import AnyModel, covariates_of
from hdlss._soundness.sheet import MOST_COLUMNS
from hdlss._utils.estimator import feature_labels
from hdlss._utils.text import name_key
from hdlss.cli._output import say, shows_progress
from hdlss.io import Dataset, join_studies, read_dataset
from hdlss.io._names import is_missing

_OF_OUTCOMES = "outcome", "time", "event", "event_value"


def input_files(options: Namespace) -> list[Path]:
    others = [getattr(options, name, None) for name in ("model", "features")]
    return [*options.data, *options.samples, *filter(None, others)]


def read_data(options: Namespace, model: AnyModel | None = None) -> Dataset:
    """Several files are a study each, with one sample sheet or one for each."""
    paths, sheets = options.data, options.samples or [None]
    if len(sheets) not in (1, len(paths)):
        raise ValueError(
            f"{len(paths)} data file(s) need one --samples sheet, or one each in the "
            f"same order; not {len(sheets)}."
        )
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("a data file is named twice.")
    datasets = [
        _read_one(path, sheet, options, model)
        for path, sheet in zip(paths, sheets * (len(paths) // len(sheets)), strict=True)
    ]
    dataset = datasets[0]
    if len(paths) > 1:
        dataset = join_studies(dict(zip(_study_names(paths), datasets, strict=True)))
    say(f"{dataset}\n")
    return dataset


def _study_names(paths: list[Path]) -> list[str]:
    """Name the studies by file, else by folder, else by number; a model keeps these."""
    stems = [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
    for names in stems, [path.resolve().parent.name for path in paths]:
        if len(set(names)) == len(names):
            return names
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]


def inputs_of(dataset: Dataset) -> pd.DataFrame:
    """The features, and then the covariates."""
    covariates = dataset.covariates.copy()
    if not len(covariates.columns):
        return dataset.X
    features = dataset.X.drop(columns=covariates.columns, errors="ignore")
    covariates.attrs = features.attrs
    return pd.concat([features, covariates], axis=1)


def other_facts(dataset: Dataset, options: Namespace) -> pd.DataFrame:
    """The sheet's columns to screen for confounders, with their gaps blank."""
    taken = [*dataset.covariates.columns, *getattr(options, "ignore", [])]
    info, missing = dataset.sample_info, getattr(options, "missing", [])
    info = info.loc[:, ~info.columns.map(name_key).isin(list(map(name_key, taken)))]
    return info.iloc[:, :MOST_COLUMNS].map(
        lambda cell: "" if is_missing(str(cell), missing) else cell
    )


def _covariate_names(options: Namespace, model: AnyModel | None) -> list[str]:
    asked = list({name_key(name): name for name in options.covariate}.values())
    if model is None:
        for flag in ("label", "outcome", "time", "event"):
            if name_key(getattr(options, flag) or "") in map(name_key, asked):
                raise ValueError(f"the {flag} cannot be a covariate.")
        return asked
    own = [str(feature_labels(model)[place]) for place in covariates_of(model)]
    if foreign := [name for name in asked if name_key(name) not in map(name_key, own)]:
        raise ValueError(f"the model was not fitted with the covariate {foreign[0]!r}.")
    return own


def _read_one(
    path: Path, sheet: Path | None, options: Namespace, model: AnyModel | None
) -> Dataset:
    outcome: dict[str, Any] = {n: getattr(options, n, None) for n in _OF_OUTCOMES}
    return read_dataset(
        path,
        getattr(options, "label", None),
        **outcome,
        samples=sheet,
        group=getattr(options, "group", None),
        cohort=getattr(options, "cohort", None),
        covariates=_covariate_names(options, model),
        id_column=options.id_column,
        feature_column=options.feature_column,
        orientation=options.orientation,
        features=getattr(model, "feature_names_in_", None),
        like=getattr(model, "reading_", None),
        missing=options.missing,
        dialect=options.dialect,
        classes=getattr(options, "classes", None),
        sheet_encoding=getattr(options, "sheet_encoding", None),
        ignore=options.ignore,
        decimal=options.decimal,
        encoding=options.encoding,
        part=options.part,
        verbose=shows_progress(options),
    )
