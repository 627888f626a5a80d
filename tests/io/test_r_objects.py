"""Objects that R wrote, by r_objects/make.R."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from hdlss.io import DataFileError, _r_values, read_dataset

FOLDER = Path(__file__).parent / "r_objects"
COUNTS = 10.0 * np.arange(1, 49).reshape(6, 8)
SAMPLES, GENES = [f"S{n}" for n in range(1, 7)], [f"gene{n}" for n in range(1, 9)]
EXPERIMENTS = ["dgelist", "expressionset", "summarized", "ranged", "phyloseq"]


def check_values(data):
    assert_array_equal(data.X, COUNTS)
    assert (data.X.index.tolist(), data.X.columns.tolist()) == (SAMPLES, GENES)
    assert data.y.tolist() == ["well", "ill"] * 3


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_brings_its_sample_data(name):
    path = FOLDER / f"{name}.rds"
    data = read_dataset(path, "state", covariates="age")
    check_values(data)
    assert_array_equal(data.covariates["age"], [50, 61.5, np.nan, 40, 33, 70])
    facts = data.sample_info[["seen", "site", "smokes"]].to_numpy()[:3].tolist()
    assert facts == [
        ["2020-01-01", "Köln", "TRUE"],
        ["2020-01-02", "", "FALSE"],
        ["2020-01-03", "b", ""],
    ]
    assert "".join(read_dataset(path, feature_column="symbol").X) == "ABCDEFGH"


@pytest.mark.parametrize(
    ("name", "sheet"),
    [
        ("matrix.rds", "samples.rds"),
        ("sparse.rds", "dgelist.rds"),
        ("frame.rds", None),
        ("workspace.RData", "workspace.RData"),
    ],
)
def test_a_plain_table(name, sheet):
    check_values(read_dataset(FOLDER / name, "state", samples=sheet and FOLDER / sheet))


def test_a_missing_integer_is_missing():
    X = read_dataset(FOLDER / "missing.rds").X
    assert np.argwhere(np.isnan(X)).tolist() == [[0, 1]]


def test_an_assay_is_a_part_and_is_remembered():
    logs = read_dataset(FOLDER / "summarized.rds", part="logs")
    np.testing.assert_allclose(logs.X, np.log2(COUNTS))
    assert read_dataset(FOLDER / "ranged.rds", like=logs.reading).X.equals(logs.X)
    assert "and not 'logs'" in str(read_dataset(FOLDER / "ranged.rds"))
    with pytest.raises(DataFileError, match="no assay is named 'tpm'"):
        read_dataset(FOLDER / "ranged.rds", part="tpm")


def test_a_function_is_refused():
    with pytest.raises(DataFileError, match="nothing that is read"):
        read_dataset(FOLDER / "function.rds")


def test_a_damaged_file_is_refused_or_read(tmp_path):
    content = gzip.decompress((FOLDER / "summarized.rds").read_bytes())
    rng, n_refused = np.random.default_rng(0), 0
    for place in rng.integers(len(content), size=40):
        for damaged in (
            content[:place],
            content[:place] + b"\x7f" + content[place + 1 :],
        ):
            (tmp_path / "x.rds").write_bytes(damaged)
            try:
                read_dataset(tmp_path / "x.rds", "state")
            except DataFileError:
                n_refused += 1
    assert n_refused >= 40


def test_the_size_limits_hold(tmp_path, monkeypatch):
    content = gzip.decompress((FOLDER / "matrix.rds").read_bytes())
    huge = content.replace(
        struct.pack(">3i", 2, 8, 6), struct.pack(">3i", 2, 10**6, 10**6)
    )
    (tmp_path / "x.rds").write_bytes(huge)
    with pytest.raises(DataFileError, match="which is the limit"):
        read_dataset(tmp_path / "x.rds")
    monkeypatch.setattr(_r_values, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(DataFileError, match="unpacks to over"):
        read_dataset(FOLDER / "matrix.rds")


def test_a_stata_sheet_gives_its_labels(tmp_path):
    state = pd.Categorical(["well", "ill"] * 3)
    sheet = pd.DataFrame({"id": SAMPLES, "state": state, "age": np.arange(6) + 0.5})
    sheet[::-1].to_stata(tmp_path / "s.dta", write_index=False)
    data = read_dataset(
        FOLDER / "matrix.rds", "state", samples=tmp_path / "s.dta", covariates="age"
    )
    check_values(data)
    assert_array_equal(data.covariates["age"], sheet["age"])
