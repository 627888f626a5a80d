"""Files of format 3 and their private files, as first written. Never rewrite them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import hdlss
from hdlss._core.state import digest_of

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")

FOLDER = Path(__file__).with_name("version3")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
MODELS = [name for name in EXPECTED if "answers" in EXPECTED[name]]
TRAINING = pd.read_csv(FOLDER / "training.csv", index_col="sample")
NEW = pd.read_csv(FOLDER / "new.csv", index_col="sample")


def each_way_of_loading(name, folder):
    """With its private file, without it, and after saving it in today's format."""
    whole = hdlss.load(FOLDER / f"{name}.hdlss")
    shared = hdlss.load(shutil.copy(FOLDER / f"{name}.hdlss", folder / "shared"))
    hdlss.save(whole, folder / "again")
    return whole, shared, hdlss.load(folder / "again")


def outcome_for(name):
    if "Survival" in name:
        return TRAINING[["event", "time"]]
    if "Regressor" in name:
        return TRAINING["pressure"]
    return TRAINING["grade" if "grades" in name else "diagnosis"]


def test_every_estimator_that_can_be_saved_has_a_fixture():
    stored = {name.split("-")[0] for name in EXPECTED}
    assert stored == {*hdlss.persistence._schema.MODELS, "Modules"}


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gives_its_stored_answers(name, tmp_path):
    expected = pd.DataFrame(**EXPECTED[name]["answers"])
    for model in each_way_of_loading(name, tmp_path):
        table = hdlss.CohortPredictor(model).predict_frame(NEW).drop(columns="note")
        assert_frame_equal(
            table.reset_index(drop=True), expected, check_dtype=False, rtol=1e-9
        )
        assert digest_of(model) == EXPECTED[name]["digest"]


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_private_file_is_taken_up(name, tmp_path):
    stored = EXPECTED[name]
    whole, _, again = each_way_of_loading(name, tmp_path)
    for model in whole, again:
        if "cut_off" in stored:
            cut = model.with_threshold(specificity=0.8, positive=model.classes_[0])
            assert cut.threshold_.probability == pytest.approx(stored["cut_off"])
        with pytest.raises(ValueError, match="Every sample was in the training set"):
            hdlss.validate(model, TRAINING[NEW.columns][5:], outcome_for(name)[5:])


@pytest.mark.parametrize("name", ["Modules", "Modules-assays"])
def test_stored_modules_give_their_stored_scores(name, tmp_path):
    expected = np.array(EXPECTED[name]["scores"], dtype=float)
    for modules in each_way_of_loading(name, tmp_path):
        scores = modules.transform(NEW[modules.feature_names_in_])
        assert_allclose(scores, expected, atol=1e-9)
