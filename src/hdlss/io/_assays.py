"""Joins the data sets of several assays, by sample ID."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.above_limit import mark_above_limit, renamed_marks
from hdlss._utils.choices import KIND_ATTRIBUTE, UNLISTED_ATTRIBUTE
from hdlss._utils.remarks import Remark, anonymous
from hdlss._utils.text import counted, label_key, listed, name_key
from hdlss.io._dataset import Dataset
from hdlss.io._ids import pair_ids
from hdlss.io._names import merge_spellings, repeated
from hdlss.io._request import DataFileError, check_size

_MOST_PATTERNS = 8


def join_assays(assays: Mapping[str, Dataset]) -> Dataset:
    """One data set from several assays of the same samples.

    Samples match by ID, or by the row that they joined in one sample sheet. One that
    lacks an assay is kept, with NaN there. Each feature is named ``assay:feature``, so
    a name may recur. The outcome, groups and covariates may come with any of the
    assays; where two give them, they must agree.

    Parameters
    ----------
    assays : mapping from str to Dataset
        From :func:`read_dataset`.

    Returns
    -------
    Dataset
        Pass its ``assays`` to a model, or to :func:`hdlss.evaluate`.
    """
    _check_names(list(assays))
    notices: list[str] = [
        Remark(f"{name}: {text}", f"{name}: {anonymous(text)}")
        for name, dataset in assays.items()
        for text in dataset.notices
    ]
    ids = _common_ids(assays, notices)
    kept = (ids[name][sample] for name, d in assays.items() for sample in d.X.index)
    samples = pd.Index(list(dict.fromkeys(kept)), name="sample")
    check_size(len(samples) * sum(d.X.shape[1] for d in assays.values()))

    def parts(field: str) -> dict[str, Any]:
        given = {name: getattr(d, field) for name, d in assays.items()}
        return {n: p.rename(index=ids[n]) for n, p in given.items() if p is not None}

    tables = {name: X.add_prefix(f"{name}:") for name, X in parts("X").items()}
    X = pd.concat([table.reindex(samples) for table in tables.values()], axis=1)
    notices.append(_who_has_what({n: samples.isin(t.index) for n, t in tables.items()}))
    covariates = _merged(parts("covariates"), samples, "covariates")
    X.attrs = covariates.attrs = {
        key: {name: d.X.attrs.get(key) for name, d in assays.items()}
        for key in (KIND_ATTRIBUTE, UNLISTED_ATTRIBUTE)
    }
    marks = [
        mark
        for name, table in tables.items()
        for mark in renamed_marks(assays[name].X, table.index, table.columns)
    ]
    mark_above_limit(marks, X, covariates)
    reasons = pd.concat(parts("left_out").values())
    reasons = reasons[~reasons.index.duplicated()]
    annotations = [
        d.annotation.loc[:, ~d.annotation.columns.duplicated()] for d in assays.values()
    ]
    return Dataset(
        X,
        _required(parts("y"), samples, "outcome"),
        _required(parts("groups"), samples, "group"),
        _merged(parts("sample_info"), samples, None).fillna(""),
        pd.concat(annotations).fillna("").set_axis(X.columns),
        next(iter(assays.values())).orientation,
        notices,
        _required(parts("cohorts"), samples, "cohort"),
        None,
        {"assays": {name: d.reading for name, d in assays.items()}},
        covariates,
        reasons.mask(reasons.index.isin(samples), ""),
        {name: table.columns for name, table in tables.items()},
    )


def _check_names(names: list[str]) -> None:
    if not names:
        raise ValueError("assays is empty; pass at least one data set.")
    for name in names:
        if not isinstance(name, str) or not name.strip() or ":" in name:
            raise ValueError(f"An assay's name is text without a colon, not {name!r}.")
    twice = repeated(names)
    if twice:
        raise ValueError(f"Two assays are named {listed(twice)}.")


def _common_ids(
    assays: Mapping[str, Dataset], notices: list[str]
) -> dict[str, dict[str, str]]:
    """Map each assay's IDs to their spelling in the first assay that has the sample."""
    known = list[str]()
    ids = {}
    n_shared = dict.fromkeys(assays, 0)
    owners: dict[str, str] = {}
    by_row: dict[tuple[str, ...], str] = {}
    for name, dataset in assays.items():
        dropped = dataset.left_out.index.tolist()
        if len(assays) > 1 and not dataset.has_ids:
            raise DataFileError(
                f"{name} does not name its samples, and assays are joined by ID, never "
                "by position. Give it a column of IDs (`id_column=`)."
            )
        pairing = pair_ids(dropped, known, loosely=bool(known))
        ids[name] = {
            sample: pairing.ids.get(at, sample) for at, sample in enumerate(dropped)
        }
        if by_row.keys() & dataset.sheet_rows.values():
            ids[name] |= _by_sheet(name, dataset, by_row)
            pairing.how.clear()
        by_row = {
            row: ids[name][sample]
            for sample, row in dataset.sheet_rows.items()
            if sample in ids[name]
        } | by_row
        for how, changed in pairing.how.items():
            notices.append(
                f"{name}: Matched {counted(len(changed), 'ID')} despite {how}."
            )
        for sample in ids[name].values():
            if owners.setdefault(sample, name) == name:
                known.append(sample)
            else:
                n_shared[name] += 1
                n_shared[owners[sample]] += 1
    for name, count in n_shared.items():
        if len(assays) > 1 and not count:
            others = [sample for sample in known if owners[sample] != name]
            raise DataFileError(
                f"{name} shares no sample with the other assays: its IDs are like "
                f"{listed(list(ids[name]), 3)}, and theirs like {listed(others, 3)}. "
                "Give each patient one ID in every file."
            )
    return ids


def _by_sheet(
    assay: str, dataset: Dataset, by_row: dict[tuple[str, ...], str]
) -> dict[str, str]:
    """The common IDs, if earlier assays joined this sheet: a row is a patient."""
    taken = set(by_row.values())
    return {
        sample: by_row.get(row, f"{assay}:{sample}" if sample in taken else sample)
        for sample, row in dataset.sheet_rows.items()
        if sample in dataset.left_out.index
    }


def _who_has_what(has: dict[str, Any]) -> str:
    table = pd.DataFrame(has)
    patterns = [
        f"{count:,} with {listed(list(compress(has, row)), 20, str)}"
        + " only" * (not all(row))
        for *row, count in table.value_counts().rename(None).reset_index().to_numpy()
    ]
    rest = ["and others"] * (len(patterns) > _MOST_PATTERNS)
    return f"Samples by assay: {'; '.join(patterns[:_MOST_PATTERNS] + rest)}."


def _merged(
    parts: dict[str, pd.DataFrame], samples: "pd.Index[str]", what: str | None
) -> pd.DataFrame:
    """Each cell from the first assay to have it. If they are ``what``, they agree."""
    columns: dict[str, pd.Series] = {}
    for name, part in parts.items():
        for heading, given in part.items():
            new = given.reindex(samples)
            old = columns.setdefault(name_key(str(heading)), new)
            both = old.notna() & new.notna()
            keys = [c[both].astype(str).map(label_key) for c in (old, new)]
            if what and (clashes := keys[0].index[keys[0] != keys[1]].tolist()):
                raise DataFileError(
                    f"{name} and an earlier assay differ in the {what} of "
                    f"{listed(clashes)}. Check that an ID is the same patient's in "
                    "both."
                )
            columns[name_key(str(heading))] = old.where(old.notna(), new)
    return pd.DataFrame({column.name: column for column in columns.values()}, samples)


def _required(parts: dict[str, Any], samples: "pd.Index[str]", what: str) -> Any:
    """A field that every sample needs, if any assay gives it."""
    if not parts:
        return None
    first = pd.DataFrame(next(iter(parts.values())))
    if any(pd.DataFrame(part).shape[1] != first.shape[1] for part in parts.values()):
        raise DataFileError("the assays were read with different kinds of outcome.")
    tables = {
        n: pd.DataFrame(p).set_axis(first.columns, axis=1) for n, p in parts.items()
    }
    table = _merged(tables, samples, what)
    lacking = samples[table.isna().any(axis=1)].tolist()
    if lacking:
        raise DataFileError(
            f"no assay gives the {what} of {listed(lacking)}. Read each with the sheet."
        )
    if table.shape[1] > 1 or first.dtypes.iloc[0] != np.dtype(object):
        return table.astype(first.dtypes).squeeze(axis=1)
    texts = merge_spellings(table.iloc[:, 0].tolist(), what)[0]
    return pd.Series(texts, samples, dtype=object, name=first.columns[0])
