"""Whether the new model beats each published signature, and whether it adds to it."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from hdlss._utils.arrays import Floats
from hdlss.evaluation._published import Published
from hdlss.evaluation.measuring._run import HeldOut, Run, Section
from hdlss.evaluation.measuring._uncertainty import Bootstrap

_DIFFERENCE = ["difference", "difference_low", "difference_high", "difference_pvalue"]
_ADDED = ["added", "added_low", "added_high", "added_pvalue"]


@dataclass(frozen=True)
class PublishedScores(Section):
    """A row for each signature, in which it is compared with ``published_against``."""

    published: pd.DataFrame
    published_against: str | None

    @classmethod
    def measure(cls, run: Run) -> Self:
        metric = run.design.outcome.words.ranking
        rows = {}
        for signature in run.published:
            assert run.host is not None
            parts = [
                part.with_host for part in run.by_fold[signature.name] if part.with_host
            ]
            joint = HeldOut.join(parts, run.design, run.folds).repeats()
            rows[signature.name] = compared(
                signature,
                run.bootstrap,
                metric,
                run.draws[signature.name][metric],
                run.draws[run.host][metric],
                run.bootstrap.metric_draws(metric, joint),
            )
        return cls(table_of(rows), run.host)


def compared(
    signature: Published,
    bootstrap: Bootstrap,
    metric: str,
    of_signature: Floats,
    of_model: Floats,
    of_both: Floats,
) -> dict[str, Any]:
    """A signature's row, from the bootstrap's draws of a metric."""
    ends = bootstrap.estimate(metric, of_signature)
    return {
        **signature.facts(),
        "metric": metric,
        **dict(zip(["estimate", "low", "high"], ends, strict=True)),
        **dict(
            zip(_DIFFERENCE, bootstrap.difference(of_model, of_signature), strict=True)
        ),
        **dict(zip(_ADDED, bootstrap.difference(of_both, of_signature), strict=True)),
    }


def table_of(rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("signature")
