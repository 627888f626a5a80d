"""R's serialised values, as arrays and data frames.

The ``rdata`` library parses the file into a tree. Only its vectors and attributes are
read here, so no R code runs, and an object needs none of its packages.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from xopen import xopen

from hdlss._utils.choices import MAX_CELLS
from hdlss._utils.extras import require
from hdlss.io._request import DataFileError, check_size

# The most values, at eight bytes each.
MAX_UNPACKED_BYTES = 8 * MAX_CELLS
# The flag of a text that R holds in Latin-1.
_LATIN_1 = 4
_NUMERIC = ("INT", "REAL", "LGL")


def parse_r_file(path: Path) -> "RValue":
    """The object of an rds file, or the list of an RData file's objects."""
    parser = require("rdata.parser", "io", "Reading R's files")
    with path.open("rb") as packed, xopen(packed, "rb", threads=0) as file:
        content = file.read(MAX_UNPACKED_BYTES + 1)
    if len(content) > MAX_UNPACKED_BYTES:
        raise DataFileError("it unpacks to over 2 GB, the limit. Save the table alone.")
    expanders = dict(parser.DEFAULT_ALTREP_MAP)
    for name in b"compact_intseq", b"compact_realseq":
        expanders[name] = partial(_checked_sequence, expanders[name])
    # It warns if the name's ending and the content disagree, and goes by the content.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return RValue.of(
            parser.parse_data(content, altrep_constructor_dict=expanders).object
        )


def _checked_sequence(expand: Callable[[Any], Any], state: Any) -> Any:
    """R stores ``1:n`` as three numbers, of which the first is n."""
    check_size(int(state.value[0]))
    return expand(state)


@dataclass(frozen=True)
class RValue:
    """A node of the tree."""

    node: Any

    @classmethod
    def of(cls, node: Any) -> "RValue":
        return cls(node.referenced_object if node.info.type.name == "REF" else node)

    @property
    def type(self) -> str:
        return str(self.node.info.type.name)

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        """They are also an S4 object's slots. One that is NULL is left out."""
        pairs = _pairs(self.node.attributes)
        return {
            name: value
            for name, value in pairs.items()
            if value.type not in ("SYM", "NILVALUE")
        }

    @property
    def classes(self) -> list[str | None]:
        return self.texts_of("class") or []

    @cached_property
    def members(self) -> dict[str, "RValue"]:
        """Of a list, an environment or a workspace, by name or else by number."""
        if self.type == "ENV":
            buckets = [self.node.value.frame, *(self.node.value.hash_table.value or ())]
            return {
                name: value
                for bucket in buckets
                for name, value in _pairs(bucket).items()
            }
        if self.type != "VEC":
            return _pairs(self.node)
        names = self.texts_of("names") or [None] * len(self.node.value)
        numbered = enumerate(zip(names, self.node.value, strict=True), 1)
        return {
            name or str(number): RValue.of(node) for number, (name, node) in numbered
        }

    def texts(self) -> list[str | None] | None:
        """None if it is no vector of text."""
        return list(map(_text, self.node.value)) if self.type == "STR" else None

    def texts_of(self, attribute: str) -> list[str | None] | None:
        return (
            self.attributes[attribute].texts() if attribute in self.attributes else None
        )

    def numbers(self) -> NDArray[np.float64]:
        """With NaN for NA."""
        return np.ma.filled(np.ma.asarray(self.node.value, dtype=np.float64), np.nan)

    @property
    def is_frame(self) -> bool:
        is_plain = self.type == "VEC" and "row.names" in self.attributes
        return is_plain or (
            "listData" in self.attributes and "nrows" in self.attributes
        )

    @property
    def is_matrix(self) -> bool:
        if {"Dim", "x"} <= self.attributes.keys():
            return self.classes in (["dgCMatrix"], ["dgeMatrix"])
        is_atomic = self.type in (*_NUMERIC, "STR")
        return (
            is_atomic
            and "dim" in self.attributes
            and len(self.attributes["dim"].node.value) == 2
        )

    def table(self) -> pd.DataFrame:
        """A data frame or a matrix, with its names."""
        if self.is_frame:
            return self._frame()
        if not self.is_matrix:
            raise DataFileError(
                f"it holds values of the class {self.classes or self.type}, which is "
                "not read. Convert them with as.matrix()."
            )
        slots = self.attributes
        n_rows, n_columns = map(int, (slots.get("dim") or slots["Dim"]).node.value)
        check_size(n_rows * n_columns)
        names = slots.get("dimnames") or slots.get("Dimnames")
        index, columns = (
            (RValue.of(side).texts() for side in names.node.value)
            if names
            else (None, None)
        )
        if "p" in slots:
            parts = slots["x"].numbers(), slots["i"].node.value, slots["p"].node.value
            packed = sparse.csc_array(parts, (n_rows, n_columns))
            packed.check_format(full_check=True)  # SciPy's loops trust the indices.
            return pd.DataFrame(packed.toarray(), index, columns)
        cells = (
            slots.get("x", self).numbers()
            if self.type != "STR"
            else np.array(self.texts(), object)
        )
        return pd.DataFrame(
            cells.reshape(n_columns, n_rows).T, index, columns, copy=False
        )

    def _frame(self) -> pd.DataFrame:
        """A column that is no plain vector, such as a list, is left out."""
        holder = self.attributes.get("listData", self)
        index: Any = self.texts_of("row.names") or self.texts_of("rownames")
        names = holder.texts_of("names") or []
        values = map(RValue.of, holder.node.value)
        kept = [
            (name, value)
            for name, value in zip(names, values, strict=True)
            if value.type in (*_NUMERIC, "STR") and "dim" not in value.attributes
        ]
        check_size(sum(len(value.node.value) for _, value in kept))
        frame = pd.DataFrame(
            dict(enumerate(value._column() for _, value in kept)), index
        )
        return frame.set_axis([name or "" for name, _ in kept], axis=1)

    def _column(self) -> Any:
        if self.type == "STR":
            return self.texts()
        values = self.numbers()
        levels = ["FALSE", "TRUE"] if self.type == "LGL" else self.texts_of("levels")
        if levels is not None:
            codes = values - (self.type != "LGL")
            return np.array([*levels, None], object)[
                np.nan_to_num(codes, nan=-1).astype(int)
            ]
        for kind, unit in ("Date", "D"), ("POSIXct", "s"):
            if kind in self.classes:
                return pd.to_datetime(values, unit=unit)  # type: ignore[call-overload]
        return values


def _pairs(node: Any) -> dict[str, RValue]:
    """The named members of a linked list."""
    pairs = {}
    while node is not None and node.info.type.name == "LIST":
        first, rest = node.value
        if node.tag is not None:
            pairs[_text(RValue.of(node.tag).node.value) or ""] = RValue.of(first)
        node = rest
    return pairs


def _text(node: Any) -> str | None:
    if node.value is None:
        return None
    return str(node.value.decode("latin-1" if node.info.gp & _LATIN_1 else "utf-8"))
