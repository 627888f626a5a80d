"""What real studies' files hold that would mislead."""

import numpy as np
import pandas as pd
import pytest

import hdlss
from hdlss.io import read_dataset

QUICK = {"n_repeats": 1, "signature_size": None, "verbose": False}


def table(n_samples=40):
    values = np.random.default_rng(0).normal(size=(n_samples, 30))
    return pd.DataFrame(values, [f"S{i}" for i in range(n_samples)]).add_prefix("g")


@pytest.mark.parametrize("in_rows", [True, False])
def test_outcomes_are_no_features_but_their_lookalikes_are(tmp_path, in_rows):
    outcomes = ["Survival", "OS_MONTHS", "os.time", "Follow-up (days)", "days_to_death"]
    features = ["os", "GOBP_CELL_SURVIVAL", "ADC_original_glcm_Id"]
    X = table().rename(columns=dict(zip(table(), outcomes + features, strict=False)))
    (X if in_rows else X.T).to_csv(tmp_path / "t.csv")
    side = "samples-in-rows" if in_rows else "samples-in-columns"
    found = read_dataset(tmp_path / "t.csv", orientation=side)
    assert found.X.columns.tolist() == X.columns[5:].tolist()
    assert "Left out as outcomes: 'Survival'" in str(found)
    known = read_dataset(tmp_path / "t.csv", orientation=side, features=X.columns)
    assert known.X.shape == X.shape


def test_a_negative_verdict_is_printed():
    assert "do not show" in str(hdlss.evaluate(table(), np.arange(40) % 2, **QUICK))


def test_a_few_huge_features_raise_no_alarm_of_scale(recwarn):
    X = table() + 10
    X["energy"] = 1e9 * np.exp(2 * np.random.default_rng(1).normal(size=40))
    predictor = hdlss.CohortPredictor(hdlss.HDLSSClassifier().fit(X, np.arange(40) % 2))
    predictor.predict(X)
    assert not recwarn.list
    with pytest.warns(hdlss.DataWarning, match="scale differs"):
        predictor.predict(np.log(X)[:3])
