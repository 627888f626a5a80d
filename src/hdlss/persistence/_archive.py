"""The model file: a zip archive of one JSON document and some arrays."""

import json
import platform
import warnings
import zipfile
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from hdlss._core.classifier import Classifier
from hdlss._core.state import AnyClassifier, require_fitted, rule_of
from hdlss._utils.outputs import OutputKind, replacing
from hdlss._utils.threads import Workers
from hdlss.persistence import _version1
from hdlss.persistence._codec import Encoder, decode
from hdlss.persistence._schema import CLASSIFIERS, tag_of

FORMAT, FORMAT_VERSION = "hdlss-model", 2
MAX_BYTES = 4_000_000_000
_MAX_DOCUMENT_BYTES = 200_000_000
_DOCUMENT = "model.json"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")
_ANSWERS = ("predict", "predict_proba", "predict_log_proba", "decision_function")

MODEL = OutputKind("a model", rb"PK\x03\x04.{26}model\.json")


def model_files(path: Path) -> list[tuple[Path, OutputKind]]:
    return [(path, MODEL)]


class ModelFileError(ValueError):
    """A file that is damaged, too new, or no hdlss model."""


def save(model: AnyClassifier, path: str | PathLike[str]) -> None:
    """Write a fitted classifier, with its parameters, feature names and labels.

    An existing file is replaced only once the new one is complete.

    Parameters
    ----------
    model : HDLSSClassifier, CorExClassifier, BlockLDA or BayesianBlockClassifier
        A file holds no code, so a subclass loads as the one of these it comes from.
    path : path
        By convention it ends in ``.hdlss``.

    Examples
    --------
    >>> import tempfile
    >>> from hdlss import HDLSSClassifier, load, save
    >>> model = HDLSSClassifier().fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.hdlss")
    ...     load(f"{folder}/model.hdlss").predict([[7]]).tolist()
    ['b']
    """
    require_fitted(model, "save")
    _warn_of_subclass(model)
    try:
        _check_whole(model)
    except ValueError as error:
        raise ValueError(f"The model would not load again: {error}.") from None
    encoder = Encoder()
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "hdlss_version": version("hdlss"),
        "versions": {name: version(name) for name in _LIBRARIES}
        | {"python": platform.python_version()},
        "model": encoder.encode(model),
    }
    text = json.dumps(document, allow_nan=False)
    with replacing(path, MODEL) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_DOCUMENT), text)
        for number, array in enumerate(encoder.arrays):
            member = _member(f"arrays/{number}.npy")
            with archive.open(member, "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)
        _check_size(archive)


def load(path: str | PathLike[str]) -> AnyClassifier:
    """Read a classifier that :func:`save` wrote. Nothing in the file is executed.

    Raises
    ------
    ModelFileError
        If the file is damaged, is no model, or comes from a newer format.
    """
    return load_with_header(path)[0]


def load_with_header(path: str | PathLike[str]) -> tuple[AnyClassifier, dict[str, Any]]:
    with Path(path).expanduser().open("rb") as file:
        try:
            return _read(file)
        except ModelFileError as error:
            raise ModelFileError(f"{path}: {error}") from None
        except Exception as error:
            # A damaged archive, document or array may fail in any way.
            raise ModelFileError(
                f"{path}: this model file is truncated or damaged ({error})."
            ) from error


def _member(name: str) -> zipfile.ZipInfo:
    # Its date is left at 1980, so that equal models give equal files.
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o644 << 16
    return member


def _check_size(archive: zipfile.ZipFile) -> None:
    total = sum(member.file_size for member in archive.infolist())
    if total > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > _MAX_DOCUMENT_BYTES:
        raise ModelFileError("the model is past the limit of 4 GB, or 200 MB of names.")


def _read(file: BinaryIO) -> tuple[AnyClassifier, dict[str, Any]]:
    foreign = ModelFileError("this is not an hdlss model file.")
    if not (start := file.read(2)):
        raise ModelFileError("the file is empty.")
    if start != b"PK":
        raise foreign
    with zipfile.ZipFile(file) as archive:
        if _DOCUMENT not in archive.namelist():
            raise foreign
        _check_size(archive)
        document = json.loads(archive.read(_DOCUMENT))
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise foreign
        if (found := document["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise ModelFileError(
                f"its format version is {found!r}, and this hdlss reads up to "
                f"{FORMAT_VERSION}. Upgrade to a newer hdlss."
            )

        @cache
        def array(number: int) -> NDArray[Any]:
            with archive.open(f"arrays/{number}.npy") as stream:
                return np.lib.format.read_array(stream, allow_pickle=False)

        stored = document.pop("model")
        model = decode(_version1.upgrade(stored) if found == 1 else stored, array)
    if not isinstance(model, Classifier):
        raise foreign
    _check_whole(model)
    return model, document


def _check_whole(model: AnyClassifier) -> None:
    """Parts that do not fit together fail here, rather than in the middle of a job."""
    CLASSIFIERS[str(tag_of(model))].check(model, {})
    rule = rule_of(model)
    if not np.array_equal(np.sort(rule.columns), np.flatnonzero(model.support_)):
        raise ValueError("support_ is not the features that the rule uses")
    probes = np.zeros((2, model.n_features_in_))
    probes[1, rule.columns[0]] = np.nan
    if not np.isfinite(rule.scores(probes, Workers())).all():
        raise ValueError("it gives no probabilities")


def _warn_of_subclass(model: AnyClassifier) -> None:
    parent = CLASSIFIERS[str(tag_of(model))].kind
    own = [n for n in _ANSWERS if getattr(type(model), n) is not getattr(parent, n)]
    own += sorted(model.get_params(deep=False).keys() - parent().get_params().keys())
    if own:
        warnings.warn(
            f"A model file holds no code, so this {type(model).__name__} will load as "
            f"a {parent.__name__}, without its own {', '.join(own)}.",
            stacklevel=3,
        )
