"""Joins the data sets of several studies, by feature name."""

from collections.abc import Mapping

import pandas as pd

from hdlss._utils.remarks import Remark, anonymous
from hdlss._utils.text import feature_key, listed
from hdlss.io._covariates import covariate_table
from hdlss.io._dataset import Dataset, stating_kind
from hdlss.io._names import merge_spellings
from hdlss.io._request import DataFileError, check_size

_LEAST_SHARED = 0.05


def join_studies(studies: Mapping[str, Dataset]) -> Dataset:
    """One data set from several, with each one's name in ``cohorts``.

    Features match by name, in any letter case. One that a study lacks is NaN there. A
    data set that has ``cohorts`` keeps them. If sample IDs or groups recur across the
    studies, they are taken for different ones, and get the study's name in front.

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
    samples = pd.Index(
        _made_distinct(ids, sources, "sample IDs", notices), name="sample"
    )

    def joined(field: str, kind: str) -> "pd.Series[str] | None":
        parts = [getattr(d, field) for d in studies.values()]
        if any(part is None for part in parts):
            return None
        texts, remarks = merge_spellings([t for part in parts for t in part], kind)
        notices.extend(remarks)
        if field == "groups":
            texts = _made_distinct(texts, sources, "groups", notices)
        return pd.Series(texts, samples, dtype=object, name=parts[0].name)

    X = pd.concat(tables.values()).set_axis(samples).rename_axis(columns="feature")
    info = [
        d.sample_info.loc[:, ~d.sample_info.columns.duplicated()]
        for d in studies.values()
    ]
    facts = pd.concat([d.covariates for d in studies.values()]).astype(object)
    texts = facts.map(lambda cell: "" if pd.isna(cell) else str(cell))
    covariates = pd.DataFrame(index=samples)
    if len(texts.columns):
        covariates = covariate_table(
            texts.set_axis(samples), texts.columns.tolist(), [], notices
        )
    kinds = {d.kind for d in studies.values()}
    kind = kinds.pop() if len(kinds) == 1 else None
    X.attrs, covariates.attrs = {}, {}
    cohorts = joined("cohorts", "cohort")
    return Dataset(
        stating_kind(X, kind, X.shape[1]),
        joined("y", "label"),
        joined("groups", "group"),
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


def _made_distinct(
    names: list[str], sources: list[str], what: str, notices: list[str]
) -> list[str]:
    if len(set(zip(names, sources, strict=True))) == len(set(names)):
        return names
    notices.append(
        f"Some {what} recur across the studies, and are taken for different ones."
    )
    return [f"{source}/{name}" for source, name in zip(sources, names, strict=True)]
