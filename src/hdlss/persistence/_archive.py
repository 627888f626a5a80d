"""The model file: a zip archive of one JSON document and some arrays."""

import json
import zipfile
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.files import replacing
from hdlss._utils.threads import Workers
from hdlss.classification._main import MAIN_CLASSIFIERS, MainClassifier, check_main
from hdlss.persistence._codec import Encoder, decode

FORMAT, FORMAT_VERSION = "hdlss-model", 1
MAX_BYTES = 4_000_000_000
_MAX_DOCUMENT_BYTES = 200_000_000
_DOCUMENT = "model.json"


class ModelFileError(ValueError):
    """A file that is damaged, too new, or no hdlss model."""


def save(model: MainClassifier, path: str | PathLike[str]) -> None:
    """Write a fitted classifier, with its parameters, feature names and labels.

    An existing file is replaced only once the new one is complete.

    Parameters
    ----------
    model : HDLSSClassifier, CorExClassifier, BlockLDA or BayesianBlockClassifier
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
    check_main(model, "save")
    encoder = Encoder()
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "hdlss_version": version("hdlss"),
        "model": encoder.encode(model),
    }
    text = json.dumps(document, allow_nan=False)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_DOCUMENT), text)
        for number, array in enumerate(encoder.arrays):
            member = _member(f"arrays/{number}.npy")
            with archive.open(member, "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)
        _check_size(archive)


def load(path: str | PathLike[str]) -> MainClassifier:
    """Read a classifier that :func:`save` wrote. Nothing in the file is executed.

    Raises
    ------
    ModelFileError
        If the file is damaged, is no model, or comes from a newer format.
    """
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


def _read(file: BinaryIO) -> MainClassifier:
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

        model = decode(document["model"], array)
    if not isinstance(model, MAIN_CLASSIFIERS):
        raise foreign
    _check_whole(model)
    return model


def _check_whole(model: MainClassifier) -> None:
    """Parts that do not fit together fail here, rather than in the middle of a job."""
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", model.support_)
    if not len(names) == len(model.support_) == model.n_features_in_:
        raise ValueError("its features do not add up")
    scores = model._rule.scores(np.zeros((1, model.n_features_in_)), Workers())
    scores = scores / model.temperature_ + np.log(model.priors_)
    if scores.shape != (1, len(model.classes_)) or not np.isfinite(scores).all():
        raise ValueError("it gives no probabilities")
