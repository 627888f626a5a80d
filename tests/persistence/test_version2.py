"""Files of format 2, as they were first written. They are never rewritten."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hdlss

FOLDER = Path(__file__).with_name("version2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_gives_its_stored_answers(name, tmp_path):
    stored, model = EXPECTED[name], hdlss.load(FOLDER / f"{name}.hdlss")
    X = pd.DataFrame(stored["X"])
    hdlss.save(model, tmp_path / "again.hdlss")
    for loaded in model, hdlss.load(tmp_path / "again.hdlss"):
        assert_allclose(loaded.predict_proba(X), stored["probabilities"], atol=1e-9)
        assert loaded.predict(X).tolist() == stored["predictions"]
