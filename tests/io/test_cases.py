"""Files as programs and people write them, each with its right reading."""

import json
from pathlib import Path

import numpy as np
import pytest

from hdlss.cli._flags import as_flags
from hdlss.io import DataFileError, join_assays, read_dataset, read_gene_sets

CASES = sorted(
    path.parent for path in Path(__file__).parent.glob("cases/*/expected.json")
)
# These are ambiguous, and the option settles them.
REFUSED = {
    "dot-thousands": {"decimal": ","},
    "trimmed-trailing-tabs": {"missing": ""},
    "gds-soft": None,
    "stray-far-cell": None,
    "vcf-genotypes": None,
    "matrix-market-file": None,
    "gene-sets-in-columns": None,
    "outcome-dot-thousands": {"decimal": ","},
    "time-is-iso-day": {"start": "diagnosed"},
    "time-is-yyyymmdd": {"start": "diagnosed"},
    "time-split-deaths": {"time": ["days_to_death", "days_to_last_follow_up"]},
    "join-by-row-number": {"id_column": "sample_id"},
}


def test_the_cases_are_found():
    assert len(CASES) == 87


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    expected = json.loads((case / "expected.json").read_text("utf-8"))
    call = {
        k: case / v if k in ("path", "samples") else v
        for k, v in expected["call"].items()
    }
    read = read_gene_sets if "sets" in expected else read_dataset
    if case.name in REFUSED:
        with pytest.raises(DataFileError) as refusal:
            read(**call)
        said = as_flags(str(refusal.value)).replace(str(call["path"]), "")
        assert any(
            word in said for word in np.atleast_1d(expected["or_a_refusal_with"])
        )
        if REFUSED[case.name] is None:
            return
        call |= REFUSED[case.name]
    if "sets" in expected:
        assert expected["sets"].items() <= read(**call).items()
        return
    assays = call.pop("assays", {})
    if assays:
        data = join_assays(
            {name: read(case / path, **call) for name, path in assays.items()}
        )
    else:
        data = read(**call)
    X = data.X.to_numpy()
    assert (list(X.shape), np.isnan(X).sum()) == (
        expected["shape"],
        expected["missing"],
    )
    assert np.nansum(X) == pytest.approx(expected["sum"], rel=1e-6, abs=0.02)
    if "y" in expected:
        assert data.y.tolist() == expected["y"]
    if "times" in expected:
        assert data.y.to_numpy().T[:2].tolist() == [
            expected["events"],
            expected["times"],
        ]
    if "classes" in expected:
        assert data.y.nunique() == expected["classes"]

    if "label" in call and not assays:
        del call["label"]
        call.pop("samples", None)
        call.pop("id_column", None)
        again = read_dataset(**call, features=data.X.columns, like=data.reading).X
        assert again.shape[1] == X.shape[1]
        assert len(again) == (len(X) if len(X) > 10 or call["path"].is_dir() else 12)
        assert np.nansum(again) >= np.nansum(X) * (1 - 1e-9)
