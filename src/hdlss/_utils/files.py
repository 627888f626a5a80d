"""Writing files without ever leaving half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` only once it is complete."""
    given = Path(path).expanduser()
    if given.exists() and not given.is_file():
        # A device or a pipe, such as /dev/stdout, must not be renamed over.
        with given.open("wb") as file:
            yield file
        return
    target = given.resolve()
    draft = target.with_name(f".hdlss-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            # Windows's mode is a read-only flag, which would strand the draft.
            if target.exists() and os.name != "nt":
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = str(given)
        raise
    finally:
        draft.unlink(missing_ok=True)
