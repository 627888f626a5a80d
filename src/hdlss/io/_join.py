"""Joins a sample sheet to the samples, by their IDs."""

import pandas as pd

from hdlss._utils.remarks import Remark, listing_samples
from hdlss._utils.text import counted, label_key, listed, name_key
from hdlss.io._ids import Pairing, pair_ids
from hdlss.io._names import (
    BATCH,
    SAMPLE_ID,
    find_name,
    is_missing,
    is_row_counter,
    is_row_numbers,
    require_name,
)
from hdlss.io._numbers import looks_numeric
from hdlss.io._request import DataFileError, Request, naming

_MOST_LISTED = 10
_WELL = 0.7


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
    column, pairing = _joining_column(samples, sheet, request)
    places = {name_key(name): place for place, name in pairing.ids.items()}

    keys = sheet.iloc[:, column].map(name_key)
    ids = [cell.strip() for cell in sheet.iloc[:, column][~keys.duplicated()]]
    is_matched = keys.isin(places)
    with naming(request.sheet_path):
        joined = _one_row_each(sheet[is_matched], column, request)
    joined = joined.set_axis([places[key] for key in keys[joined.index]])

    respelt = {at for changed in pairing.how.values() for at in changed}
    remarks = {
        "Matched despite letter case or spacing": [
            name
            for at, name in pairing.ids.items()
            if at not in respelt and name != samples[at]
        ],
        "Left out, as the sample sheet lacks them": [
            name for at, name in enumerate(samples) if at not in pairing.ids
        ],
        "Not matched, as each fits several IDs": pairing.ambiguous,
        "In the sample sheet, but not in the data": [
            name for name in ids if name and name_key(name) not in places
        ],
    }
    notices = [f"Joined the sample sheet by its column {sheet.columns[column]!r}."]
    if len(joined) < is_matched.sum():
        notices.append(
            f"Merged its {is_matched.sum():,} rows into one for each of "
            f"{len(joined):,} samples. They agree in the columns that are used."
        )
    notices += [
        Remark(
            f"Matched {counted(len(changed), 'ID')} despite {how}, such as "
            f"{samples[min(changed)]!r} with {pairing.ids[min(changed)]!r}.",
            f"Matched {counted(len(changed), 'ID')} despite {how}.",
        )
        for how, changed in pairing.how.items()
    ]
    return joined.sort_index(), notices + [
        listing_samples(what, names, _MOST_LISTED)
        for what, names in remarks.items()
        if names
    ]


def _one_row_each(sheet: pd.DataFrame, column: int, request: Request) -> pd.DataFrame:
    """Merge the rows of each ID, as the GDC has one for each treatment.

    A blank agrees with anything. Where the rows differ, a column that is used is an
    error, and any other becomes blank.
    """
    ids = sheet.iloc[:, column].map(name_key)
    if ids.is_unique:
        return sheet
    headings = sheet.columns.tolist()
    asked = [*request.descriptors, *request.covariates]
    used = {find_name(headings, name) for name in asked}
    cells = sheet.set_axis(range(len(headings)), axis=1)
    known = cells.mask(cells.map(lambda cell: is_missing(cell, request.missing)))
    keys = known.map(_value_key, na_action="ignore")
    differs = keys.groupby(ids, sort=False).nunique() > 1
    for place in range(len(headings)):
        if place in used and len(clashing := differs.index[differs[place]]):
            names = cells[column][ids.isin(clashing) & ~ids.duplicated(keep="last")]
            raise DataFileError(
                f"the sample sheet has differing rows for {listed(names.tolist())}, in "
                f"the column {headings[place]!r}; keep one."
            )
    firsts = known.groupby(ids, sort=False).first()
    merged = firsts.where(firsts.notna() & ~differs, "")
    return merged.set_axis(sheet.index[~ids.duplicated()]).set_axis(headings, axis=1)


def _value_key(cell: str) -> str:
    """What is left of a cell when its spelling does not count: 12.50 is 12.5."""
    try:
        return repr(float(cell))
    except ValueError:
        return label_key(cell)


def pairings(samples: list[str], request: Request) -> dict[int, Pairing]:
    """For each column of the sheet that may hold the IDs."""
    candidates = id_candidates(request.sheet, request.id_column)
    found = {}
    names = [] if request.sheet is None else request.sheet.columns.tolist()
    for column, ids in candidates.items():
        key = name_key(names[column])
        # An age or a run order would match S1, S2, ... through their prefix.
        is_numeric = all(looks_numeric(cell) or is_missing(cell) for cell in ids)
        is_id = request.id_column is not None or SAMPLE_ID.fullmatch(key)
        is_described = key in map(
            name_key, [*request.descriptors[:1], *request.covariates]
        )
        loosely = is_id or not (
            is_described or BATCH.fullmatch(key) or (is_numeric and column)
        )
        # So would row numbers that were sorted or filtered.
        by_part = request.id_column is not None or not is_row_numbers(
            names[column], ids
        )
        found[column] = pair_ids(samples, ids, loosely=bool(loosely), by_part=by_part)
    return found


def _joining_column(
    samples: list[str], sheet: pd.DataFrame, request: Request
) -> tuple[int, Pairing]:
    found = pairings(samples, request)
    most = max((len(pairing.ids) for pairing in found.values()), default=0)
    if not most:
        doubtful = next((p.ambiguous for p in found.values() if p.ambiguous), None)
        if doubtful:
            raise DataFileError(
                "the IDs match only in part, and not one to one: "
                f"{listed(doubtful, 3)} each fit several. Give the sheet the data's "
                "own IDs, or leave columns out with `ignore=`."
            )
        raise nothing_matches(request, f"its samples are {listed(samples, 3)}")
    good = [c for c, pairing in found.items() if len(pairing.ids) >= _WELL * most]
    # Any column outranks the label or a run order, and an exact match a guessed one.
    label = name_key(request.label or "")
    good = [c for c in good if not label or name_key(sheet.columns[c]) != label] or good
    good = [c for c in good if not BATCH.fullmatch(name_key(sheet.columns[c]))] or good
    exact = [c for c in good if found[c].n_exact >= _WELL * most] or good
    best = max(exact, key=lambda column: len(found[column].ids))
    # Plain numbers may match exactly, and only count the rows.
    if not all(map(looks_numeric, found[best].ids.values())):
        good = exact

    def rows_of(column: int) -> dict[int, int]:
        rows = {name_key(cell): row for row, cell in enumerate(sheet.iloc[:, column])}
        return {at: rows[name_key(name)] for at, name in found[column].ids.items()}

    chosen = rows_of(best)
    for other in good:
        if any(chosen.get(at, row) != row for at, row in rows_of(other).items()):
            raise DataFileError(
                f"the sample sheet's columns {sheet.columns[best]!r} and "
                f"{sheet.columns[other]!r} both match its IDs, and disagree. "
                "Pick one with `id_column=`."
            )
    return best, found[best]
