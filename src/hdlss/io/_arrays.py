"""Formats that hold their numbers as arrays: h5ad, npz, and BIOM alone or in a qza."""

import io
import warnings
import zipfile
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hdlss._utils.arrays import Floats
from hdlss._utils.choices import IN_COLUMNS, IN_ROWS
from hdlss._utils.extras import require
from hdlss._utils.text import listed
from hdlss.io._names import cell_text, find_name, overlap, require_name
from hdlss.io._request import DataFileError, FileMatrix, Request, check_size, parsing_as

_SAMPLE_ARRAYS = ("sample_names", "sample_ids", "samples")
_FEATURE_ARRAYS = ("feature_names", "features", "gene_names", "genes")


def read_h5ad(path: Path, request: Request) -> FileMatrix:
    anndata = require("anndata", "io", "Reading h5ad")
    with (
        parsing_as("an h5ad file"),
        # Repeated names get this package's own notice.
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        stored = anndata.read_h5ad(path, backed="r")
        stored.file.close()
        check_size(stored.n_obs * stored.n_vars)
        stored = anndata.read_h5ad(path)
    values = stored.X
    layers = [name for name in stored.layers if name]
    parts = layers + ["raw"] * (stored.raw is not None and "raw" not in layers)
    part = request.part or (request.usual_part if request.usual_part in parts else None)
    part = part and parts[require_name(parts, part, "layer")]
    if part in layers:
        values = stored.layers[part]
    elif part:
        check_size(stored.n_obs * stored.raw.n_vars)
        stored = anndata.AnnData(stored.raw.X, stored.obs, stored.raw.var)
        values = stored.X
    if values is None:
        raise DataFileError("it has no X. Name one of its layers with `part=`.")
    matrix = annotated_matrix(values, stored.obs, stored.var, request)
    if parts and not part:
        matrix.notices.append(f"Read X, and not {listed(parts)}; `part=` picks one.")
    matrix.part = part
    return matrix


def annotated_matrix(
    values: Any, obs: pd.DataFrame, var: pd.DataFrame, request: Request
) -> FileMatrix:
    """From values, perhaps sparse, and tables that describe their rows and columns."""
    described = var if request.orientation == IN_COLUMNS else obs
    categorical = described.select_dtypes(exclude="number").columns.tolist()
    info = _as_text(obs)
    annotation = _as_text(var)
    samples = _names(obs.index)
    features = _names(var.index)
    values = _floats(values.toarray() if sparse.issparse(values) else values)
    orientation = IN_COLUMNS if request.orientation == IN_COLUMNS else IN_ROWS
    if orientation == IN_COLUMNS:
        values, samples, features = values.T, features, samples
        info, annotation = annotation, info
    if request.feature_column is not None:
        place = require_name(annotation.columns.tolist(), request.feature_column)
        features = _names(annotation.iloc[:, place])
    elif wanted := request.features:
        choices = [features, *(_names(column) for _, column in annotation.items())]
        features = max(choices, key=lambda names: overlap(names, wanted))
    return FileMatrix(
        values,
        samples,
        features,
        info,
        annotation,
        orientation,
        categorical=categorical,
    )


def read_npz(path: Path, request: Request) -> FileMatrix:
    """Arrays with a value for each sample, such as ``y``, describe the samples."""
    with (
        parsing_as("an npz file"),
        path.open("rb") as file,
        np.lib.npyio.NpzFile(file) as stored,
    ):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(item.file_size for item in archive.infolist()) // 8)
        arrays = {name: _array(stored, name) for name in stored.files}
    names = list(arrays)
    part = request.part or (request.usual_part if request.usual_part in names else None)
    values = _floats(arrays.pop(names[require_name(names, part or "X", "array")]))
    samples = _take(arrays, _SAMPLE_ARRAYS)
    features = _take(arrays, _FEATURE_ARRAYS)

    label = find_name(list(arrays), request.label or "y")
    labels = None if label is None else list(arrays.values())[label].ravel()
    expected = [
        (samples, 0),
        (labels, 0),
        (features, 1),
        (features or request.features, 1),
    ]
    fits = [
        sum(len(given) == shape[axis] for given, axis in expected if given is not None)
        for shape in (values.shape, values.T.shape)
    ]
    orientation = request.orientation
    if orientation == "auto":
        orientation = IN_COLUMNS if fits[1] > fits[0] else IN_ROWS
    values = values if orientation == IN_ROWS else values.T

    notices = []
    texts = [
        n
        for n, a in arrays.items()
        if a.dtype.kind in "US" and a.size == values.shape[1] != len(values)
    ]
    if features is None and texts:
        features = _names(arrays[texts[0]])
        notices.append(f"Took the features' names from the array {texts[0]!r}.")
    if features is None and request.features is not None:
        features = list(request.features)
        notices.append("The file names no features, so they are matched by position.")
    features = features or [f"x{column}" for column in range(values.shape[1])]
    for given, size, what in zip(
        (samples, features), values.shape, ("samples", "features"), strict=True
    ):
        if given is not None and len(given) != size:
            raise DataFileError(
                f"it has {size:,} {what}, but there are {len(given):,} names."
            )
    if labels is not None and len(labels) != len(values):
        raise DataFileError(
            f"it has {len(values):,} samples, but {len(labels):,} labels."
        )
    columns = {name: _names(a) for name, a in arrays.items() if a.size == len(values)}
    info = pd.DataFrame(columns, range(len(values)))
    annotation = pd.DataFrame(index=range(len(features)))
    return FileMatrix(
        values, samples, features, info, annotation, orientation, notices, part=part
    )


def is_biom(path: Path) -> bool:
    """A file of that name may also be a table of text, or version 1's JSON."""
    if path.suffix.lower() != ".biom":
        return path.suffix.lower() == ".qza"
    return bool(require("h5py", "io", "Reading BIOM").is_hdf5(path))


def read_biom(path: Path) -> FileMatrix:
    """Version 2, which is HDF5; perhaps in the zip archive of a QIIME 2 artifact."""
    h5py = require("h5py", "io", "Reading BIOM")
    with parsing_as("an HDF5 BIOM table"), ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if path.suffix.lower() == ".qza":
            archive = stack.enter_context(zipfile.ZipFile(file))
            tables = [
                i
                for i in archive.infolist()
                if fnmatchcase(i.filename, "*/data/*.biom")
            ]
            if len(tables) != 1:
                raise DataFileError("this artifact is no feature table.")
            check_size(tables[0].file_size // 8)
            file = io.BytesIO(archive.read(tables[0]))
        stored = stack.enter_context(h5py.File(file))
        ids = stored["sample/ids"], stored["observation/ids"]
        check_size(max(len(ids[0]) * len(ids[1]), stored["sample/matrix/data"].size))
        samples, features = (_names(dataset[()]) for dataset in ids)
        parts = (
            stored[f"sample/matrix/{n}"][()] for n in ("data", "indices", "indptr")
        )
        matrix = sparse.csr_array(tuple(parts), (len(samples), len(features)))
        matrix.check_format(
            full_check=True
        )  # SciPy's compiled loops trust the indices.
        info, annotation = (
            pd.DataFrame(
                {
                    name: [";".join(filter(None, _names(cell))) for cell in dataset[()]]
                    for name, dataset in stored.get(f"{axis}/metadata", {}).items()
                },
                range(len(names)),
            )
            for axis, names in (("sample", samples), ("observation", features))
        )
    values = _floats(matrix.toarray())
    return FileMatrix(
        values,
        samples,
        features,
        info,
        annotation,
        IN_COLUMNS,
        ["Read as BIOM."],
        dialect="BIOM",
        unlisted="zero",
    )


def named_by(matrix: FileMatrix, column: str | None) -> FileMatrix:
    """Name the features by this column of their annotation."""
    if column is not None:
        place = require_name(matrix.annotation.columns.tolist(), column)
        matrix.features = _names(matrix.annotation.iloc[:, place])
    return matrix


def _array(stored: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(stored[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise DataFileError(
            f"the array {name!r} holds Python objects, which could run code when "
            "loaded. Save it with astype(str)."
        ) from None


def _take(arrays: dict[str, NDArray[Any]], names: tuple[str, ...]) -> list[str] | None:
    return next((_names(arrays.pop(name)) for name in names if name in arrays), None)


def _names(values: Any) -> list[str]:
    return [cell_text(value).strip() for value in np.ravel(values).tolist()]


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).map(cell_text).reset_index(drop=True)


def _floats(values: NDArray[Any]) -> Floats:
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise DataFileError(
            f"the matrix must be a table of numbers, not {values.dtype} of shape "
            f"{values.shape}."
        )
    check_size(values.size)
    infinite = np.argwhere(np.isinf(values))
    if infinite.size:
        row, column = infinite[0]
        raise DataFileError(
            f"the matrix is infinite at [{row}, {column}]. Write NaN for a missing "
            "value."
        )
    return values.astype(np.float64, copy=False)
