"""Chooses the reader for a file and for its sample sheet."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from hdlss._utils.text import name_key
from hdlss._utils.validation import check_choice
from hdlss.io import _gct, _geo
from hdlss.io._arrays import read_h5ad, read_npz
from hdlss.io._cells import table_matrix
from hdlss.io._dataset import Dataset, assemble
from hdlss.io._delimited import delimited_rows, read_lines
from hdlss.io._names import require_name
from hdlss.io._request import (
    IN_COLUMNS,
    IN_ROWS,
    DataFileError,
    Matrix,
    Request,
    naming,
)
from hdlss.io._table import Row, Table, from_header
from hdlss.io._workbook import workbook_rows

ORIENTATIONS = ("auto", IN_ROWS, IN_COLUMNS)
_WITH_PARTS = (".xlsx", ".xlsm", ".h5ad", ".npz")
_UNREAD = (".xls", ".ods", ".rds", ".rdata", ".zip", ".tar", ".parquet", ".npy", ".h5")


def read_dataset(
    path: str | PathLike[str],
    label: str | None = None,
    *,
    samples: str | PathLike[str] | None = None,
    group: str | None = None,
    cohort: str | None = None,
    id_column: str | None = None,
    feature_column: str | None = None,
    orientation: str = "auto",
    features: Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    part: str | None = None,
    verbose: bool = False,
) -> Dataset:
    """Read a matrix of features, and its labels from a column or a sample sheet.

    Parameters
    ----------
    path : path
        CSV, TSV, GCT or a GEO series matrix, any of them gzipped; xlsx, h5ad or npz.
    label : str, default=None
        The column of classes. A CLS file needs none, and for npz it defaults to "y".
    samples : path, default=None
        A table with a row for each sample, joined by ID; a series matrix; a CLS file.
    group : str, default=None
        The column of patients, batches or sites.
    cohort : str, default=None
        The column of studies or laboratories.
    id_column : str, default=None
        The column of sample IDs, in the sample sheet if there is one. By default, the
        one that matches best.
    feature_column : str, default=None
        The annotation column that names the features. By default, the first.
    orientation : {"auto", "samples-in-rows", "samples-in-columns"}, default="auto"
        "auto" goes by the sheet's IDs, by ``features`` or by where the label is.
    features : iterable of str, default=None
        Names to expect, such as a model's ``feature_names_in_``. They settle the
        orientation and the feature column; other features are still read.
    ignore : str or iterable of str, default=()
        Columns or rows to leave out.
    decimal : {".", ","}, default=None
        The decimal mark; the other may then group thousands. By default, the file's.
    encoding : str, default="utf-8-sig"
        Of the text files.
    part : str, default=None
        The worksheet of an xlsx file, layer of an h5ad file or array of an npz file.
    verbose : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Dataset

    Raises
    ------
    DataFileError
        With the file and the cause. It names options as the command line spells them.
    """
    check_choice(orientation, "orientation", ORIENTATIONS)
    if decimal is not None:
        check_choice(decimal, "decimal", (".", ","))
    path = Path(path).expanduser()
    request = Request(
        label=label,
        group=group,
        cohort=cohort,
        sheet=None,
        id_column=id_column,
        feature_column=feature_column,
        orientation=orientation,
        features=None if features is None else list(map(str, features)),
        ignore=[ignore] if isinstance(ignore, str) else list(ignore),
        decimal=decimal,
        encoding=encoding,
        part=part,
        verbose=verbose,
    )
    classes = None
    notices: list[str] = []
    if samples is not None:
        with naming(sheet := Path(samples).expanduser()):
            if _suffix(sheet) == ".cls":
                classes, notices = _gct.read_cls(read_lines(sheet, encoding))
                request = replace(request, label=None)
            else:
                part_of_sheet = None if _suffix(path) in _WITH_PARTS else part
                table, notices = _read_sheet(sheet, part_of_sheet, request)
                request = replace(request, sheet=table)
    with naming(path):
        matrix = _read_matrix(path, request)
        if classes is not None:
            if len(classes) != len(matrix.values):
                raise DataFileError(
                    f"it has {len(matrix.values):,} samples, but the CLS file has "
                    f"{len(classes):,} labels."
                )
            request = replace(request, label=label or "class")
            matrix.sample_info[request.label] = classes
        elif label is None and _suffix(path) == ".npz" and "y" in matrix.sample_info:
            request = replace(request, label=None if features is not None else "y")
        matrix.notices += notices
        return assemble(matrix, request)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_matrix(path: Path, request: Request) -> Matrix:
    if _suffix(path) == ".h5ad":
        return read_h5ad(path, request)
    if _suffix(path) == ".npz":
        return read_npz(path, request)
    label = request.label if request.sheet is None else None
    opening, rows, notices = _rows(path, request, request.part, label)
    if opening in _gct.VERSIONS:
        matrix = _gct.read_gct(itertools.islice(rows, 1, None), request)
    elif opening.startswith(_geo.OPENINGS):
        matrix = _geo.read_geo(rows, request)
    else:
        matrix = table_matrix(Table(from_header(rows, label), request.verbose), request)
    matrix.notices += notices
    return matrix


def _read_sheet(
    path: Path, worksheet: str | None, request: Request
) -> tuple[pd.DataFrame, list[str]]:
    opening, rows, notices = _rows(path, request, worksheet, request.label)
    if opening.startswith(_geo.OPENINGS):
        sheet = _geo.read_geo_samples(rows)
    else:
        table = Table(from_header(rows, request.label, is_sheet=True))
        sheet = pd.DataFrame(map(table.row, range(len(table))), columns=table.names)
    for name in filter(None, [request.label, request.id_column]):
        require_name(sheet.columns.tolist(), name)
    return sheet, notices


def _rows(
    path: Path, request: Request, worksheet: str | None, label: str | None
) -> tuple[str, Iterator[Row], list[str]]:
    """The first cell, which gives some formats away; all the rows; and notices."""
    if _suffix(path) in _UNREAD:
        raise DataFileError(
            f"{_suffix(path)} files are not read. Save it as CSV or xlsx."
        )
    if _suffix(path) in (".xlsx", ".xlsm"):
        rows, notices = workbook_rows(path, worksheet, request.decimal, label)
    else:
        rows, notices = delimited_rows(path, request.encoding, label), []
    first = next(rows, None)
    if first is None:
        raise DataFileError("the file is empty.")
    return name_key(first[1][0]), itertools.chain([first], rows), notices
