"""Joins a sample sheet to the samples, by their IDs."""

import pandas as pd

from hdlss._utils.text import listed, name_key
from hdlss.io._names import SAMPLE_ID, is_row_counter, overlap, repeated, require_name
from hdlss.io._request import DataFileError, Request

_MOST_LISTED = 10


def id_candidates(
    sheet: pd.DataFrame | None, id_column: str | None
) -> dict[int, list[str]]:
    """The sheet's columns that may hold the IDs, those named like IDs first."""
    if sheet is None:
        return {}
    names = sheet.columns.tolist()
    places = sorted(
        range(len(names)), key=lambda c: not SAMPLE_ID.fullmatch(name_key(names[c]))
    )
    if id_column is not None:
        places = [require_name(names, id_column)]
    columns = {
        place: [cell.strip() for cell in sheet.iloc[:, place]] for place in places
    }
    # To match row numbers would be to join by position.
    return {
        c: cells
        for c, cells in columns.items()
        if id_column is not None or not is_row_counter(names[c], cells)
    }


def nothing_matches(request: Request, found: str) -> DataFileError:
    candidates = id_candidates(request.sheet, request.id_column)
    ids = next(iter(candidates.values()), [])
    hint = ""
    if request.id_column is None and 0 not in candidates:
        hint = " If its row numbers are the IDs, give their column a name."
    return DataFileError(
        f"none of its IDs is in the sample sheet: {found}; the sheet has "
        f"{listed(ids, 3)}.{hint}"
    )


def join_sheet(
    samples: list[str] | None, sheet: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, list[str]]:
    """The sheet's rows, indexed by their samples' places; and notices."""
    if samples is None:
        raise nothing_matches(request, "it does not name its samples")
    candidates = id_candidates(sheet, request.id_column)
    scores = {column: overlap(ids, samples) for column, ids in candidates.items()}
    if not any(scores.values()):
        raise nothing_matches(request, f"its samples are {listed(samples, 3)}")
    column = max(scores, key=scores.__getitem__)
    for other, score in scores.items():
        pairs = zip(candidates[column], candidates[other], strict=True)
        if score == scores[column] and any(
            name_key(a) != name_key(b) for a, b in pairs
        ):
            raise DataFileError(
                f"the sample sheet's columns {sheet.columns[column]!r} and "
                f"{sheet.columns[other]!r} match its IDs equally. "
                "Pick one with --id-column."
            )
    places = {name_key(name): place for place, name in enumerate(samples) if name}

    cells = sheet.map(name_key)
    distinct = ~cells.duplicated().to_numpy() & (cells.iloc[:, column] != "").to_numpy()
    sheet = sheet[distinct]
    ids = [cell.strip() for cell in sheet.iloc[:, column]]
    matched = [name_key(name) in places for name in ids]
    found = [name for name in ids if name_key(name) in places]
    if twice := repeated(found):
        raise DataFileError(
            f"the sample sheet has differing rows for {listed(twice)}; keep one."
        )
    joined = sheet[matched].set_axis([places[name_key(name)] for name in found])

    exact, keys = set(samples), set(map(name_key, found))
    remarks = {
        "Matched despite letter case or spacing": [n for n in found if n not in exact],
        "Left out, as the sample sheet lacks them": [
            name for name in samples if name_key(name) not in keys
        ],
        "In the sample sheet, but not in the data": [
            name for name in ids if name_key(name) not in places
        ],
    }
    return joined.sort_index(), [
        f"{what}: {listed(names, _MOST_LISTED)}."
        for what, names in remarks.items()
        if names
    ]
