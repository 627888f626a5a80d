"""The comparison with published signatures, in words and as a table."""

import pandas as pd

from hdlss._core.outcomes.kinds import OUTCOMES
from hdlss._utils.text import listed
from hdlss.evaluation._published import CHOSEN_AGAIN, LIST, MODEL, UP_AND_DOWN, WEIGHTS
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._tables import Cells, with_interval
from hdlss.stats._selection import holm

_SCORED = {
    LIST: "refitted",
    WEIGHTS: "fixed weights",
    UP_AND_DOWN: "up less down",
    MODEL: "fixed model",
    CHOSEN_AGAIN: "chosen again",
}


def published_cells(result: Results | ValidationResults) -> Cells:
    table = result.published
    if table.empty:
        return []
    title = OUTCOMES[result.outcome].metrics[table["metric"].iloc[0]].title
    rows = [
        [
            "Signature",
            "Score",
            "Found",
            "Coverage",
            title,
            "Model less it",
            "Model adds",
        ]
    ]
    for name, row in table.iterrows():
        rows.append(
            [
                str(name),
                _SCORED[row["kind"]],
                f"{row['n_found']:,} of {row['n_listed']:,}",
                f"{row['coverage']:.0%}",
                with_interval(row["estimate"], row["low"], row["high"]),
                _change(row, "difference"),
                _change(row, "added"),
            ]
        )
    return rows


def _change(row: "pd.Series[float]", name: str) -> str:
    return with_interval(row[name], row[f"{name}_low"], row[f"{name}_high"], "+")


def published_verdict(result: Results | ValidationResults) -> str:
    """Which differences are clear, after Holm's adjustment for the signatures."""
    table = result.published
    if table.empty:
        return ""
    model = getattr(result, "published_against", "The model")
    level = 1 - result.confidence
    differs = holm(table["difference_pvalue"].fillna(1).to_numpy()) < level
    adds = (holm(table["added_pvalue"].fillna(1).to_numpy()) < level) & (
        table["added"] > 0
    )
    claims = {
        "It did better than {}.": differs & (table["difference"] > 0),
        "It did worse than {}.": differs & (table["difference"] < 0),
        "Its difference from {} could be chance.": ~differs,
        "It adds to {}.": adds,
        "These data do not show that it adds to {}.": ~adds,
    }
    sentences = [
        claim.format(listed(table.index[rows].tolist(), 10, str))
        for claim, rows in claims.items()
        if rows.any()
    ]
    return " ".join([f"{model} was compared with published signatures.", *sentences])


def published_methods(result: Results | ValidationResults) -> list[str]:
    """The sentences for a paper's methods."""
    if result.published.empty:
        return []
    names = listed(result.published.index.tolist(), len(result.published), str)
    how = (
        "Lists were refitted, and fixed scores calibrated, in each training fold."
        if isinstance(result, Results)
        else "Each score, and the model's, was calibrated to this cohort."
    )
    return [
        f"The model was compared with the signatures {names}, by paired bootstrap.",
        how,
    ]
