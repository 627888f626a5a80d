"""A folder with a file for each sample, as HTSeq, Salmon and the GDC give."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from hdlss._utils.choices import IN_COLUMNS
from hdlss._utils.progress import with_progress
from hdlss._utils.remarks import listing_samples
from hdlss.io._delimited import unpacked_name
from hdlss.io._features import is_tally
from hdlss.io._ids import file_stem
from hdlss.io._join import pairings
from hdlss.io._request import DataFileError, FileMatrix, Request, check_size
from hdlss.io._unread import MATRIX_MARKET

MOST_FILES = 100_000
_TABLES = (
    ".txt",
    ".tsv",
    ".csv",
    ".tab",
    ".sf",
    ".count",
    ".counts",
    ".results",
    ".htseq",
    *(".rcc", ".bracken", ".report", ".kreport", ".kreport2", ".k2report", ".mpa"),
    "",
)
_LISTINGS = ("manifest.txt", "annotations.txt")
_LEAST_SHARED = 0.5


def read_folder(
    folder: Path,
    request: Request,
    sheet: Path | None,
    read: Callable[[Path], FileMatrix],
) -> FileMatrix:
    """Takes the commonest kind of file that holds one sample; subfolders count too."""
    paths = sorted(itertools.islice(folder.rglob("*"), MOST_FILES + 1))
    if len(paths) > MOST_FILES:
        raise DataFileError(f"it holds over {MOST_FILES:,} files, which is the limit.")
    if any(unpacked_name(path).lower().endswith(".mtx") for path in paths):
        raise DataFileError(MATRIX_MARKET)
    paths = [
        path
        for path in paths
        if path.is_file()
        and Path(unpacked_name(path).lower()).suffix in _TABLES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (sheet and path.samefile(sheet))
    ]
    kinds: dict[tuple[object, ...], dict[Path, FileMatrix]] = defaultdict(dict)
    failures = {}
    n_cells = 0
    for path in with_progress(paths, "Reading", total=len(paths), show=request.verbose):
        try:
            matrix = read(path)
        except DataFileError as error:
            failures[path] = error
            continue
        if len(matrix.values) == 1:
            n_cells = n_cells + matrix.values.size
            check_size(n_cells)
            same = kinds[matrix.dialect, *matrix.annotation.columns]
            # Every file lists the same names, which need not be held many times.
            if (
                same
                and (first := next(iter(same.values()))).features == matrix.features
            ):
                matrix.features = first.features
                matrix.annotation = first.annotation
            same[path] = matrix
    if not kinds:
        cause = "".join(f" {p.name}: {e}" for p, e in list(failures.items())[:1])
        raise DataFileError(f"no file in this folder holds a single sample.{cause}")
    files = max(
        kinds.values(),
        key=lambda same: _promise(list(same.values())),
    )
    others = [path for path in paths if path not in files]
    # A broken file among the samples must not be passed over.
    ending = _shared_ending([path.name for path in files])
    for path in others:
        if path.name.endswith(ending) and path.name.lower() not in _LISTINGS:
            why = failures.get(path, f"it is not laid out as {min(files).name} is.")
            raise DataFileError(f"{path.relative_to(folder)}: {why}")
    skipped = [str(path.relative_to(folder)) for path in others]
    return _joined(files, _sample_names(list(files), folder, request), skipped)


def _promise(same: list[FileMatrix]) -> tuple[bool, int, bool, int]:
    """Rank a kind of file: a program's own first, then the commonest.

    Bracken's files come before Kraken's. Two bare columns are only read as HTSeq's, so
    without its summary rows they are no program's own, and the longer ones come first.
    """
    first = same[0]
    is_bare = first.dialect == "HTSeq" and not any(map(is_tally, first.features))
    is_own = bool(first.dialect) and not is_bare
    n_features = 0 if is_own else len(first.features)
    return is_own, len(same), first.dialect != "Kraken", n_features


def _shared_ending(names: list[str]) -> str:
    """From a separator on, such as "_ReadsPerGene.out.tab"."""
    shared = names[0]
    while not all(name.endswith(shared) for name in names):
        shared = shared[1:]
    if len(names) > 1 and shared == names[0]:
        return shared
    start = re.search(r"[._-]" if len(names) > 1 else r"\.", shared)
    return shared[start.start() :] if start else ""


def _sample_names(paths: list[Path], folder: Path, request: Request) -> list[str]:
    """The files' names or their folders': distinct ones that best fit the sheet."""
    parts = [path.relative_to(folder).parts for path in paths]
    choices = [[file_stem(path.name) for path in paths]]
    depth = min(map(len, parts))
    choices += [[steps[-level] for steps in parts] for level in range(2, depth + 1)]
    choices = [names for names in choices if len(set(names)) == len(names)]

    def n_matched(names: list[str]) -> int:
        found = pairings(names, request).values()
        return max((len(pairing.ids) for pairing in found), default=0)

    return max(choices, key=n_matched, default=[str(Path(*steps)) for steps in parts])


def _joined(
    files: dict[Path, FileMatrix], samples: list[str], skipped: list[str]
) -> FileMatrix:
    first = next(iter(files.values()))
    features = first.features
    annotation = first.annotation
    if all(matrix.features == features for matrix in files.values()):
        values = np.vstack([matrix.values for matrix in files.values()])
    else:
        known = set(features)
        for path, matrix in files.items():
            if first.unlisted is None and len(
                known.intersection(matrix.features)
            ) < _LEAST_SHARED * len(known):
                raise DataFileError(
                    f"{path.name} lists other features than {next(iter(files)).name}."
                )
            if len(set(matrix.features)) < len(matrix.features):
                raise DataFileError(
                    f"the files list different features, and {path.name} repeats some."
                )
        index = pd.Index(dict.fromkeys(f for m in files.values() for f in m.features))
        check_size(len(index) * len(files))
        values = np.full(
            (len(files), len(index)), 0.0 if first.unlisted == "zero" else np.nan
        )
        for row, matrix in zip(values, files.values(), strict=True):
            row[index.get_indexer(pd.Index(matrix.features))] = matrix.values[0]
        features = index.tolist()
        annotation = pd.DataFrame(index=range(len(index)))
    notices = [f"Read {len(files):,} files, a sample each.", *first.notices[:1]]
    if skipped:
        notices.append(listing_samples("Passed over as other files", skipped))
    info = pd.DataFrame(index=range(len(samples)))
    return FileMatrix(
        values,
        samples,
        features,
        info,
        annotation,
        IN_COLUMNS,
        notices,
        first.kind,
        first.dialect,
        first.part,
        first.unlisted,
    )
