"""Joins the data sets of several studies, by feature name."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hdlss._outcome_checks.events import COMPETING
from hdlss._utils.above_limit import mark_above_limit, renamed_marks
from hdlss._utils.remarks import Remark, anonymous
from hdlss._utils.text import feature_key, label_key, listed
from hdlss.io._covariates import joined_covariate
from hdlss.io._dataset import Dataset, stating_kind
from hdlss.io._names import merge_spellings
from hdlss.io._request import DataFileError, check_size

_LEAST_SHARED = 0.05
_LEAST_AGREEING = 0.9


def join_studies(studies: Mapping[str, Dataset]) -> Dataset:
    """One data set from several, with each one's name in ``cohorts``.

    Features match by name, in any letter case. One that a study lacks is NaN there. A
    data set that has ``cohorts`` keeps them. Sample IDs that recur across the studies
    get the study's name in front, and serve as the ``groups`` if there are none. The
    models then settle whether a recurring group is one subject.

    Parameters
    ----------
    studies : mapping from str to Dataset
        From :func:`read_dataset`.
    """
    if not studies:
        raise ValueError("studies is empty; pass at least one data set.")
    notices: list[str] = [
        Remark(f"{name}: {text}", f"{name}: {anonymous(text)}")
        for name, dataset in studies.items()
        for text in dataset.notices
    ]
    spellings: dict[str, str] = {}
    tables = {name: _respelt(d.X, spellings) for name, d in studies.items()}
    for pair in itertools.combinations(studies, 2):
        _refuse_other_assays(pair, studies, tables)
    holders = pd.Series([f for X in tables.values() for f in X]).value_counts(
        sort=False
    )
    check_size(sum(map(len, tables.values())) * len(holders))
    for name, X in tables.items():
        if len(tables) > 1 and (holders[X.columns] > 1).sum() < max(
            _LEAST_SHARED * min(t.shape[1] for t in tables.values()), 1
        ):
            raise DataFileError(
                f"{name} shares hardly a feature with the other studies: its names are "
                f"like {listed(X.columns.tolist(), 3)}. Name them alike "
                "(`feature_column=`)."
            )
    notices.append(
        f"{(holders == len(tables)).sum():,} of the {len(holders):,} features are in "
        "every study."
    )

    sources = [name for name, X in tables.items() for _ in X.index]
    ids = [sample for X in tables.values() for sample in X.index]
    samples = pd.Index(ids, name="sample")
    groups = None
    if samples.has_duplicates:
        notices.append(
            "Some sample IDs recur across the studies, and may be one subject's."
        )
        names = [f"{source}/{name}" for source, name in zip(sources, ids, strict=True)]
        samples = pd.Index(names, name="sample")
        groups = pd.Series(ids, samples, dtype=object, name="sample ID")

    def joined(field: str, kind: str) -> Any:
        parts = [getattr(d, field) for d in studies.values()]
        if any(part is None for part in parts):
            return None
        if parts[0].ndim == 2:  # Events and times, whose headings may differ in case.
            if any(part.shape[1] > 2 for part in parts):
                parts = [
                    _with_competing(part, name, notices)
                    for name, part in zip(studies, parts, strict=True)
                ]
            parts = [part.set_axis(parts[0].columns, axis=1) for part in parts]
        if parts[0].ndim == 2 or parts[0].dtype.kind == "f":
            return pd.concat(parts).set_axis(samples)
        texts, remarks = merge_spellings([t for part in parts for t in part], kind)
        notices.extend(remarks)
        return pd.Series(texts, samples, dtype=object, name=parts[0].name)

    X = pd.concat(tables.values()).set_axis(samples).rename_axis(columns="feature")
    info = [
        d.sample_info.loc[:, ~d.sample_info.columns.duplicated()]
        for d in studies.values()
    ]
    facts = pd.concat([d.covariates.astype(object) for d in studies.values()])
    facts = facts.set_axis(samples)
    covariates = pd.DataFrame(
        {name: joined_covariate(column, notices) for name, column in facts.items()},
        samples,
    )
    kinds = {d.kind for d in studies.values()}
    kind = kinds.pop() if len(kinds) == 1 else None
    X.attrs = {}
    covariates.attrs = {}
    marks = []
    for name, table in tables.items():
        of_study = samples[np.equal(sources, name)]
        marks += renamed_marks(studies[name].X, of_study, table.columns)
    mark_above_limit(marks, X, covariates)
    cohorts = joined("cohorts", "cohort")
    given = joined("groups", "group")
    return Dataset(
        stating_kind(X, kind, X.shape[1]),
        joined("y", "label"),
        groups if given is None else given,
        pd.concat(info).fillna("").set_axis(samples),
        pd.DataFrame(index=X.columns),
        next(iter(studies.values())).orientation,
        notices,
        pd.Series(sources, samples, dtype=object, name="study")
        if cohorts is None
        else cohorts,
        kind,
        next(iter(studies.values())).reading,
        stating_kind(covariates, kind, X.shape[1]),
        pd.Series("", samples, dtype=object),
    )


def _with_competing(y: pd.DataFrame, study: str, notices: list[str]) -> pd.DataFrame:
    """For one of several studies, of which some record competing events."""
    if y.shape[1] > 2:
        return y
    notices.append(
        f"{study} records no competing event, so all its samples without the event "
        "count as censored."
    )
    return y.assign(**{COMPETING: False})


def _respelt(X: pd.DataFrame, spellings: dict[str, str]) -> pd.DataFrame:
    """With names as the first study spelt them, unless case tells two of X's apart."""
    keys = X.columns.map(feature_key)
    return X.set_axis(
        [
            name if is_shared else spellings.setdefault(key, name)
            for name, key, is_shared in zip(
                X.columns, keys, keys.duplicated(keep=False), strict=True
            )
        ],
        axis=1,
    )


def _refuse_other_assays(
    names: tuple[str, str],
    studies: Mapping[str, Dataset],
    tables: dict[str, pd.DataFrame],
) -> None:
    """The same samples in other features are two assays, and would count twice."""
    first, second = (tables[name] for name in names)
    samples = first.index.intersection(second.index)
    if 2 * len(samples) < min(len(first), len(second)):
        return
    labels = [
        pd.DataFrame(y).loc[samples].iloc[:, :2].iloc[:, -1].astype(str).map(label_key)
        for n in names
        if (y := studies[n].y) is not None
    ]
    # Studies that each count their samples from 1 disagree in their labels.
    if len(labels) == 2 and (labels[0] == labels[1]).mean() < _LEAST_AGREEING:
        return
    shared = first.columns.intersection(second.columns)
    if 2 * len(shared) < len(first.columns.union(second.columns)):
        raise DataFileError(
            f"{names[0]} and {names[1]} share {len(samples):,} sample IDs, but only "
            f"{len(shared):,} features. They look like two assays of the same "
            "samples, and not two studies. Name each as an assay (--assay NAME=FILE, "
            "or io.join_assays); or, if the samples differ, give them different IDs."
        )
