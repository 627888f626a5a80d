"""Leaving one study out."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from hdlss import HDLSSClassifier, evaluate, validate
from hdlss.datasets import make_studies
from hdlss.evaluation.running._baselines import with_penalty
from hdlss.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
X, y, COHORTS = make_studies(
    [(20, 20), (15, 25), (25, 15), (4, 0)], 200, effect=1.3, random_state=0
)
NAMES = np.array(["Oslo", "Lima<b>", "Pune", "Kiel"])[COHORTS]


def test_each_row_is_a_fit_to_the_other_studies(tmp_path):
    methods = {"ours": HDLSSClassifier(), "other": LogisticRegression(max_iter=999)}
    result = evaluate(X, y, methods, cohorts=NAMES, n_permutations=2, verbose=False)
    test = NAMES == "Pune"
    model = HDLSSClassifier().fit(X[~test], y[~test], cohorts=NAMES[~test])
    table = (
        result.cohorts.reset_index()
        .set_index(["method", "cohort", "adapted"])
        .sort_index()
    )
    for adapted in False, True:
        expected = validate(model, X[test], y[test], adapt=adapted).summary["estimate"]
        for measure in "roc_auc", "balanced_accuracy", "log_loss":
            assert table.loc[("ours", "Pune", adapted), measure] == pytest.approx(
                expected[measure]
            )
    assert len(table.loc["ours"]) == 7  # Kiel is too small to adapt to
    assert len(table.loc["other"]) == result.n_cohorts == 4

    single = HDLSSClassifier().fit(X[COHORTS == 0], y[COHORTS == 0])
    transfer = result.transfer.sort_index()
    assert transfer.loc[("Oslo", "Pune"), "roc_auc"] == pytest.approx(
        roc_auc_score(y[test], single.decision_function(X[test]))
    )
    assert transfer.loc["Kiel"].isna().all().all()
    assert "Pune" in str(result)
    assert (
        len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["transfer"]) == 12
    )
    write_report(result, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert 'alt="cohort forest"' in page
    assert "Lima<b>" not in page


@pytest.mark.parametrize("keyword", ["groups", "cohorts"])
def test_the_verdict_tells_no_signal_from_a_lost_threshold(keyword):
    def verdict(n_informative):
        values, labels, sites = make_studies(
            [(25, 25)] * 3, 40, n_informative=n_informative, shift=0, random_state=0
        )
        direction = values[labels == 1].mean(axis=0) - values[labels == 0].mean(axis=0)
        values += np.outer(np.array([-2, 2, 0])[sites], direction * (n_informative > 0))
        method = with_penalty(LogisticRegression(), 1e-3)
        return evaluate(
            values,
            labels,
            method,
            signature_size=None,
            verbose=False,
            **{keyword: sites},
        ).verdict

    assert verdict(15).startswith("The ranking transfers, but the threshold does not.")
    assert verdict(0).startswith("These data do not show")


def test_designs_that_cannot_be_left_out_are_named():
    for cohorts, groups, message in [
        (np.zeros(len(y)), None, "only one cohort"),
        (y, None, "confounded"),
        (COHORTS == 3, None, "Without the cohort False"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(X, y, cohorts=cohorts, groups=groups, verbose=False)
