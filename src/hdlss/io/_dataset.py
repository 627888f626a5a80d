"""A file's samples with their labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.above_limit import mark_above_limit
from hdlss._utils.arrays import Floats, Indices, Mask, spaced_columns
from hdlss._utils.choices import (
    IN_COLUMNS,
    KIND_ATTRIBUTE,
    LEAST_FEATURES,
    UNLISTED_ATTRIBUTE,
)
from hdlss._utils.names import with_wanted_alleles
from hdlss._utils.remarks import Remark, listing_samples
from hdlss._utils.scales import look_like_logs
from hdlss._utils.text import (
    counted,
    fits_pattern,
    label_key,
    listed,
    name_key,
    printable,
)
from hdlss.io._covariates import covariate_table
from hdlss.io._features import fill_above_limit, is_total, tidy_features
from hdlss.io._join import join_sheet
from hdlss.io._names import (
    find_name,
    is_missing,
    merge_spellings,
    no_such_name,
    repeated,
    require_name,
)
from hdlss.io._outcomes import describe_outcome, read_measured
from hdlss.io._request import DataFileError, FileMatrix, Request, naming
from hdlss.io._strangers import find_strangers

_MOST_KEPT = 100
_MOST_JUDGED = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """What :func:`read_dataset` read. Print it for a summary.

    Attributes
    ----------
    X : DataFrame of shape (n_samples, n_features)
        Floats, with NaN for a missing value. Samples that the file does not name count
        from "1".
    y : Series, DataFrame or None
        The ``label`` as text, the ``outcome`` as numbers, or the ``event`` and
        ``time``.
    groups, cohorts : Series of str, or None
        The columns asked for as ``group`` and ``cohort``.
    sample_info, annotation : DataFrame
        The text that describes each sample, and each feature.
    orientation : {"samples-in-rows", "samples-in-columns"}
        How the file lay.
    notices : list of str
        Whatever was merged, left out or assumed.
    kind : {"counts", "proportions", "intensities", "other"} or None
        The measurement, if the file's dialect states it. "other" needs no normalising.
        X carries it in its ``attrs``, from which the models take it.
    reading : dict
        The choices made, for ``read_dataset``'s ``like``.
    covariates : DataFrame
        The columns asked for, as numbers or else as text, with NaN for a missing value.
        For a model that takes covariates, pass ``pd.concat([X, covariates], axis=1)``.
    left_out : Series of str
        For each of the file's samples in order, why X lacks it; empty text if X has it.
    assays : dict or None
        After :func:`join_assays`, each one's columns, for a model's ``assays``.
    has_ids : bool
        Whether the file names its samples.
    sheet_rows : dict
        The cells of each sample's row in the sample sheet.
    """

    X: pd.DataFrame
    y: Any
    groups: "pd.Series[str] | None"
    sample_info: pd.DataFrame
    annotation: pd.DataFrame
    orientation: str
    notices: list[str]
    cohorts: "pd.Series[str] | None"
    kind: str | None
    reading: dict[str, Any]
    covariates: pd.DataFrame
    left_out: "pd.Series[str]"
    assays: "dict[str, pd.Index[str]] | None" = None
    has_ids: bool = True
    sheet_rows: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        lines = [
            f"{counted(len(self.X), 'sample')}, "
            f"{counted(self.X.shape[1], 'feature')}, "
            f"{counted(np.isnan(self.X.to_numpy()).sum(), 'missing value')}; "
            + self.orientation.replace("-", " ")
        ]
        if self.y is not None:
            lines.append(describe_outcome(self.y))
        if self.groups is not None:
            lines.append(f"Groups: {self.groups.nunique():,}")
        if self.cohorts is not None:
            studies = self.cohorts.value_counts(sort=False).items()
            lines.append(
                f"Studies: {listed([f'{s!r} ({n})' for s, n in studies], 20, str)}"
            )
        return "\n".join(map(printable, lines + self.notices))


def assemble(matrix: FileMatrix, request: Request) -> Dataset:
    """Join the sample sheet, and keep the samples that have values and a label."""
    ignored = _ignored(matrix, request)
    rows_above = fill_above_limit(matrix, request)
    matrix = tidy_features(matrix, request)
    if request.id_column is not None and request.sheet is None:
        matrix.samples = [
            name.strip() for name in _column(matrix.sample_info, request.id_column)
        ]
    notices = matrix.notices
    info = matrix.sample_info
    names = np.array(_sample_names(matrix), dtype=object)
    beside = list(map(str, matrix.annotation.columns))
    sheet_rows = {}
    if request.sheet is not None:
        joined, remarks = join_sheet(matrix.samples, request.sheet, request)
        sheet_rows = dict(
            zip(names[joined.index], map(tuple, joined.to_numpy()), strict=True)
        )
        beside += _unlike_samples(names.tolist(), joined.index.to_numpy())
        is_in_table_alone = ~info.columns.map(name_key).isin(
            joined.columns.map(name_key)
        )
        info = pd.concat([joined, info.loc[joined.index, is_in_table_alone]], axis=1)
        notices[:] = remarks[:1] + notices + remarks[1:]
        for name in filter(None, [request.group, request.cohort]):
            known = info.columns.tolist()
            if find_name(known, name) is None:
                raise DataFileError(f"in its sample sheet, {no_such_name(known, name)}")
    is_sample = np.array([name_key(name) not in ignored for name in names])
    info = info[is_sample[info.index]]
    if len(names) - 1 in info.index and is_total(names[-1], matrix.values):
        notices.append(f"Left out {names[-1]!r}, which is the sum of the others.")
        info = info.drop(len(names) - 1)
        is_sample[-1] = False
    left_out = np.full(len(names), "not in the sample sheet", dtype=object)

    unusable = {"values": np.asarray(np.isnan(matrix.values).all(axis=1))[info.index]}
    measured = None
    if request.is_numeric and not unusable["values"].all():
        sheet = info.set_axis(pd.Index(names[info.index], name="sample"))
        with naming(request.sheet_path):
            measured = read_measured(sheet[~unusable["values"]], request)
        for what, is_lacking in measured.lacking.items():
            unusable[what] = sheet.index.isin(is_lacking.index[is_lacking])
    elif request.label is not None:
        unusable["a label"] = _are_missing(_column(info, request.label), request)
    for what, marked in unusable.items():
        if marked.all():
            with naming(None if what == "values" else request.sheet_path):
                raise DataFileError(f"no sample has {what}.")
        lacking = names[info.index[marked]].tolist()
        if lacking:
            left_out[info.index[marked]] = f"without {what}"
            notices.append(
                Remark(
                    f"Left out for want of {what}: sample {listed(lacking)}.",
                    f"Left out for want of {what}: {counted(len(lacking), 'sample')}.",
                )
            )
    info = info[~np.any(list(unusable.values()), axis=0)]

    info = _renamed(info, request)
    strangers = _strangers(matrix.values, info, request)
    for reason in dict.fromkeys(strangers.values()):
        places = [place for place, why in strangers.items() if why == reason]
        left_out[places] = f"no sample: {reason}"
        info = info.drop(places)
        notices.append(
            listing_samples(f"Left out, as {reason}", names[places].tolist())
        )
    if request.classes is not None:
        left_out[info.index] = "of another class"
        with naming(request.sheet_path):
            info = info[_in_classes(info, request, notices)]
    left_out[info.index] = ""

    rows = info.index.to_numpy()
    columns = np.array(
        [not ignored or name_key(f) not in ignored for f in matrix.features]
    )
    samples = pd.Index(names[rows], name="sample")
    features = pd.Index(matrix.features, name="feature")[columns]
    values = matrix.values
    if values.shape != (len(samples), len(features)):
        values = values[np.ix_(rows, columns)]
    info = info.set_axis(samples)
    X = pd.DataFrame(np.ascontiguousarray(values), samples, features, copy=False)
    if matrix.dialect == "PLINK" and request.features is not None:
        X = with_wanted_alleles(X, request.features)
        features = X.columns
    kind = _stated_kind(values, matrix.kind)
    if matrix.dialect == "HTSeq" and (values % 1 > 0).any():
        kind = None  # Any two columns without a header look like its files.
    with naming(request.sheet_path):
        categorical = matrix.categorical if request.sheet is None else ()
        covariates = covariate_table(info, request, notices, categorical)
        if measured is None:
            y = _categories(info, request.label, "label", request, notices)
        else:
            y = measured.y.loc[samples]
            notices += measured.notices
        groups = _categories(info, request.group, "group", request, notices)
        cohorts = _categories(info, request.cohort, "cohort", request, notices)
    marks = [
        (str(sample), feature, value)
        for feature in features.intersection(list(rows_above))
        for sample, value in X[feature][np.isin(rows, rows_above[feature])].items()
    ]
    mark_above_limit(marks, X, covariates)
    if matrix.unlisted is not None:
        X.attrs[UNLISTED_ATTRIBUTE] = covariates.attrs[UNLISTED_ATTRIBUTE] = (
            matrix.unlisted
        )
    return Dataset(
        stating_kind(X, kind, len(features)),
        y,
        groups,
        info if measured is None else info.drop(columns=measured.merged),
        matrix.annotation[columns].set_axis(features),
        matrix.orientation,
        notices,
        cohorts,
        kind,
        {
            "part": matrix.part,
            "missing": list(request.missing),
            "annotation": beside[:_MOST_KEPT]
            if matrix.orientation == IN_COLUMNS
            else [],
        }
        | ({"rename": dict(rename)} if (rename := _new_names(request)) else {}),
        stating_kind(covariates, kind, len(features)),
        pd.concat(
            [
                pd.Series(left_out, names)[is_sample],
                pd.Series(matrix.withheld, dtype=object),
            ]
        ).rename_axis("sample"),
        has_ids=matrix.samples is not None,
        sheet_rows=sheet_rows,
    )


def _unlike_samples(names: list[str], joined: Indices) -> list[str]:
    """The columns beside those that the sheet has, whose names lack their digits."""
    numbered = np.array([any(map(str.isdigit, name)) for name in names])
    return np.array(names)[~numbered].tolist() if numbered[joined].all() else []


def _are_missing(texts: "pd.Series[str]", request: Request) -> Mask:
    return np.array([is_missing(text, request.missing) for text in texts], dtype=bool)


def _new_names(request: Request) -> Mapping[str, str]:
    return request.rename or request.usual_rename


def _renamed(info: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Give the classes their new names."""
    if request.label is None and request.rename:
        raise DataFileError("`rename=` needs `label=`.")
    if request.label is None or not (given := _new_names(request)):
        return info
    labels = _column(info, request.label)
    names = {label_key(old): new for old, new in given.items()}
    if any(is_missing(name, request.missing) for name in names.values()):
        raise DataFileError(
            "`rename=` gives a class a name that means a missing value."
        )
    new = labels.map(label_key).map(names)
    if request.rename and new.isna().all():
        raise DataFileError(
            no_such_name(sorted(set(labels)), next(iter(given)), "label")
        )
    return info.assign(**{str(labels.name): new.where(new.notna(), labels)})


def _in_classes(info: pd.DataFrame, request: Request, notices: list[str]) -> Mask:
    if request.label is None:
        raise DataFileError("`classes=` needs `label=`.")
    labels = _column(info, request.label)
    keys = labels.map(label_key)
    wanted = list(request.classes or [])
    for name in wanted:
        if label_key(name) not in set(keys):
            raise DataFileError(no_such_name(sorted(set(labels)), name, "label"))
    kept = keys.isin(list(map(label_key, wanted))).to_numpy()
    others = sorted(set(labels[~kept]))
    if others:
        notices.append(
            f"Left out {counted((~kept).sum(), 'sample')} of other classes: "
            f"{listed(others)}."
        )
    return kept


def _stated_kind(values: Floats, kind: str | None) -> str | None:
    """The dialect's kind; None if a user took logs, and kept the program's header."""
    if kind in (None, "other"):
        return kind
    some = spaced_columns(values, _MOST_JUDGED)
    # Proportions may be as small and even as logs, but are never negative.
    is_logged = (some < 0).any() if kind == "proportions" else look_like_logs(some)
    return None if is_logged else kind


def stating_kind(
    table: pd.DataFrame, kind: str | None, n_features: int
) -> pd.DataFrame:
    """Note the kind in the table's ``attrs``, where the models look for it."""
    if kind is not None and n_features >= LEAST_FEATURES:
        table.attrs[KIND_ATTRIBUTE] = kind
    return table


def _sample_names(matrix: FileMatrix) -> list[str]:
    given = matrix.samples or [""] * len(matrix.values)
    twice = repeated([name for name in given if name])
    if twice:
        raise DataFileError(f"two samples share each of these IDs: {listed(twice)}.")
    if matrix.samples is None:
        return [str(number) for number in range(1, len(given) + 1)]
    return [name or f"unnamed {number}" for number, name in enumerate(given, 1)]


def _ignored(matrix: FileMatrix, request: Request) -> set[str]:
    """The keys of the names that are ignored. Each pattern must fit some name."""
    if not request.ignore:
        return set()
    known = [*matrix.sample_info, *matrix.annotation, *matrix.features]
    known += [] if request.sheet is None else request.sheet.columns.tolist()
    names = [*map(str, known), *(matrix.samples or [])]
    ignored = list(filter(request.ignores, names))
    for pattern in request.ignore:
        if not any(fits_pattern(name, pattern) for name in ignored):
            raise DataFileError(no_such_name(names, pattern))
    return set(map(name_key, ignored))


def _strangers(values: Floats, info: pd.DataFrame, request: Request) -> dict[int, str]:
    """By place in ``values``, why each of the rows of ``info`` is no sample."""

    def codes(name: str | None) -> Indices:
        texts = [""] * len(info) if name is None else _column(info, name).map(label_key)
        return pd.factorize(np.array(texts, dtype=object))[0]

    rows = info.index.to_numpy()
    classes = (
        None if request.label is None or request.is_numeric else codes(request.label)
    )
    some = spaced_columns(values, _MOST_JUDGED)[rows]
    found = find_strangers(some, codes(request.cohort), classes)
    return {int(rows[at]): reason for at, reason in found.items()}


def _column(info: pd.DataFrame, name: str) -> "pd.Series[str]":
    return info.iloc[:, require_name(info.columns.tolist(), name)]


def _categories(
    info: pd.DataFrame,
    name: str | None,
    kind: str,
    request: Request,
    notices: list[str],
) -> "pd.Series[str] | None":
    if name is None:
        return None
    texts = _column(info, name)
    lacking = texts.index[_are_missing(texts, request)].tolist()
    if lacking:
        raise DataFileError(f"the column {name!r} has no value for {listed(lacking)}.")
    merged, remarks = merge_spellings(texts.tolist(), kind)
    notices += remarks
    return pd.Series(merged, info.index, dtype=object, name=texts.name)
