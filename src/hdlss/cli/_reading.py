"""Reads the data files that a command names."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from hdlss._core.state import AnyClassifier
from hdlss._utils.text import listed
from hdlss.cli._output import say, shows_progress
from hdlss.io import Dataset, join_studies, read_dataset


def input_files(options: Namespace) -> list[Path | None]:
    return [getattr(options, "model", None), *options.data, *options.samples]


def read_data(options: Namespace, model: AnyClassifier | None = None) -> Dataset:
    """Several files are a study each, with one sample sheet or one for each."""
    paths, sheets = options.data, options.samples or [None]
    if len(paths) == 1:
        sheets = sheets[-1:]
    if len(sheets) not in (1, len(paths)):
        raise ValueError(
            f"{len(paths)} data files need one --samples sheet, or one for each in the "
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
        names = [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
        names = names if len(set(names)) == len(names) else list(map(str, paths))
        dataset = join_studies(dict(zip(names, datasets, strict=True)))
    say(f"{dataset}\n")
    return dataset


def labels_of(dataset: Dataset) -> "pd.Series[str]":
    if dataset.y is None:
        names = listed([name for name in dataset.sample_info if name], 12)
        hint = f" The samples have {names}." if names else ""
        raise ValueError(f"name the column of classes with --label.{hint}")
    return dataset.y


def _read_one(
    path: Path, sheet: Path | None, options: Namespace, model: AnyClassifier | None
) -> Dataset:
    return read_dataset(
        path,
        getattr(options, "label", None),
        samples=sheet,
        group=getattr(options, "group", None),
        cohort=getattr(options, "cohort", None),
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
