"""Which features differ, and which sets of them."""

import numpy as np

from hdlss._utils.text import counted, display_name, in_prose
from hdlss.evaluation.measuring._features import SIGNIFICANT
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.wording._tables import Cells

_SETS_SHOWN = 15


def probability(value: float) -> str:
    """A p-value or a false discovery rate, which never prints as zero."""
    return "-" if np.isnan(value) else f"{max(value, 1e-300):.2g}"


def effect(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:+.3g}"


def features_found(result: Results) -> str:
    """How many features are significant, and what that does and does not mean."""
    rates = result.feature_table["fdr"].dropna()
    if rates.empty:
        return ""
    n_found = (rates <= SIGNIFICANT).sum()
    verb = "is" if n_found <= 1 else "are"
    text = (
        f"Of {counted(len(rates), 'feature')} tested one by one, "
        f"{f'{n_found:,}' if n_found else 'none'} {verb} significant at a false "
        f"discovery rate (FDR) of {SIGNIFICANT:.0%}."
    )
    if n_found:
        text += (
            " That measures association: a feature that only moves with a cause is "
            "found as readily as the cause."
        )
    return text


def effect_units(result: Results) -> str:
    units = result.feature_table["unit"].unique().tolist()
    return f"{result.words.effect} Its unit is: {'; '.join(units)}." if units else ""


def enrichment_cells(result: Results) -> Cells:
    """The significant gene sets, best first."""
    found = result.enrichment[result.enrichment["fdr"] <= SIGNIFICANT]
    rows = [
        [
            row["set"],
            f"{row['size']:,}",
            row["direction"] + (f" in {row['class']}" if "class" in row else ""),
            probability(row["fdr"]),
            in_prose(list(map(display_name, row["genes"][:4]))),
        ]
        for row in found.head(_SETS_SHOWN).to_dict("records")
    ]
    return [["Gene set", "Size", "Direction", "FDR", "Led by"], *rows] if rows else []


def sets_found(result: Results) -> str:
    if result.enrichment.empty:
        return ""
    n_found = (result.enrichment["fdr"] <= SIGNIFICANT).sum()
    return (
        f"Of {counted(len(result.enrichment), 'gene set')}, {n_found or 'none'} "
        f"{'is' if n_found <= 1 else 'are'} enriched at an FDR of {SIGNIFICANT:.0%}."
    )
