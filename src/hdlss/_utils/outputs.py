"""The one rule for what an output may replace, and writing that leaves no half file.

An output replaces only a file of its own kind, and never an input or a read-only file.
The kind is told by the content, so a slip in a file's name destroys nothing.
"""

import lzma
import os
import re
import shutil
import stat
import uuid
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from xopen import xopen

# A PDF names its maker at its end, and the largest figure is far shorter than this.
_MOST_READ = 10_000_000
_ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_OWNER_ONLY = stat.S_IRUSR | stat.S_IWUSR


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that hdlss writes, and the pattern that its content starts with.

    A private kind can be read by its owner alone.
    """

    name: str
    pattern: bytes
    is_private: bool = False

    def describes(self, path: Path) -> bool:
        """Whether this existing file is of this kind."""
        try:
            with xopen(path, "rb", threads=0) as file:
                content = file.read(_MOST_READ)
        except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error):
            return False
        return re.match(self.pattern, content, re.DOTALL) is not None


Output: TypeAlias = tuple[Path, OutputKind]


def is_stream(path: Path) -> bool:
    """Whether it is a device or a pipe, such as /dev/stdout, which keeps nothing."""
    return path.exists() and not (path.is_file() or path.is_dir())


def check_output(path: Path, kind: OutputKind, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path to which this kind of file may not be written.

    ``inputs`` are the files and folders that the same job reads.
    """
    path = path.expanduser()
    if is_stream(path):
        return
    target = path.resolve()
    if target.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write.")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise ValueError(f"Cannot write {path}: its folder is missing or read-only.")
    if not target.exists():
        return
    sources = [source.expanduser().resolve() for source in inputs]
    if any(source.exists() and source.samefile(target) for source in sources):
        raise ValueError(f"{path} is an input, and would be overwritten.")
    if _is_protected(target):
        raise ValueError(f"{path} is read-only, or open in another program.")
    # An empty file, as mktemp makes, holds nothing to lose; unless it is a sample's.
    is_in_data = any(source in target.parents for source in sources)
    is_placeholder = target.stat().st_size == 0 and not is_in_data
    if not (is_placeholder or kind.describes(target)):
        raise ValueError(
            f"{path} already exists and is not {kind.name}, so it is not replaced. "
            "Choose another name, or delete it first."
        )


def _is_protected(target: Path) -> bool:
    # The system lets an administrator write to anything, so the mode is read too.
    if not target.stat().st_mode & _ANY_WRITER:
        return True
    try:
        target.open("r+b").close()
    except PermissionError:
        return True
    return False


def write_output(
    path: str | os.PathLike[str], kind: OutputKind, content: bytes
) -> None:
    """Write a file that takes the place of ``path`` only once it is complete."""
    write_together({(Path(path), kind): content})


def write_together(
    contents: Mapping[Output, bytes], stale: Iterable[Output] = ()
) -> None:
    """Write the files of one run: all of them or, if a write fails, none.

    Each is first written beside its place, and then all are renamed. Those of the
    ``stale`` paths that hold an earlier run's file of their kind are then removed.
    """
    for path, kind in contents:
        check_output(path, kind)
    leftovers = [
        path
        for path, kind in stale
        if (path, kind) not in contents and path.is_file() and kind.describes(path)
    ]
    for path in filter(_is_protected, leftovers):
        raise ValueError(f"{path} is an earlier run's, but is read-only. Move it away.")
    drafts: dict[Path, Path] = {}
    try:
        for (given, kind), content in contents.items():
            path = given.expanduser()
            if is_stream(path):
                path.write_bytes(content)
                continue
            target = path.resolve()
            drafts[target] = target.with_name(f".hdlss-{uuid.uuid4().hex}")
            _write_draft(drafts[target], target, kind, content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for path in leftovers:
        path.unlink()


def _write_draft(draft: Path, target: Path, kind: OutputKind, content: bytes) -> None:
    draft.touch(_OWNER_ONLY if kind.is_private else 0o666, exist_ok=False)
    if target.exists() and not kind.is_private:
        shutil.copymode(target, draft)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
