"""A sample's answer is the same in a file of its own, whichever program wrote it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from exports import WRITERS, as_file
from hdlss import CohortPredictor, HDLSSClassifier
from hdlss.datasets import make_intensities
from hdlss.io import dialects, read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")

VALUES, Y = make_intensities(48, 70, n_informative=10, random_state=0)
VALUES[Y == 0, :5] = np.nan
TABLE = pd.DataFrame(VALUES.round(), [f"S{n}" for n in range(48)]).add_prefix("F")


@pytest.fixture(scope="module", params=WRITERS)
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "export.txt"

    def read(rows, features=None):
        path.write_text(as_file(WRITERS[request.param](TABLE.iloc[rows])))
        return read_dataset(path, features=features).X

    model = HDLSSClassifier().fit(read(range(36)), Y[:36])
    return lambda rows: CohortPredictor(model).predict_proba(
        read(rows, model.feature_names_in_)
    )


@settings(max_examples=4)
@given(st.sets(st.integers(36, 47), min_size=1, max_size=3))
def test_with_any_companions(program, rows):
    together = program(range(36, 48))
    assert_allclose(
        program(sorted(rows)), together[np.array(sorted(rows)) - 36], atol=1e-9
    )


def test_every_dialect_of_several_samples_is_tried():
    tried = {dialects._dialect.dialect_key(name.split()[0]) for name in WRITERS}
    of_one_sample = {"htseq", "star", "gdc", "salmon", "kallisto", "rsem", "nanostring"}
    # A MAF holds no measured values, and is tried in tests/io/test_other_files.py.
    assert set(dialects.NAMES) == tried | of_one_sample | {"maf"}
