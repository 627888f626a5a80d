"""Consoles, pipes and open files, which differ from one system to the next."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hdlss.cli import main

FIT = ["fit", "données.csv", "--label", "class", "-o", "模型.hdlss"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 5))).add_prefix("β")
    table.assign(**{"class": ["病", "健"] * 10}).to_csv(FIT[1], index=False)


def start(words, **variables):
    return subprocess.Popen(
        [sys.executable, "-m", "hdlss", *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
    )


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_a_narrow_console_changes_no_file(encoding):
    for words in FIT, ["predict", FIT[-1], FIT[1], "-o", "calls.csv"]:
        with start(words, PYTHONIOENCODING=encoding) as process:
            printed, errors = process.communicate()
        assert (process.returncode, errors) == (0, b"")
        assert rb"\u75c5" in printed
    assert "probability_病" in pd.read_csv("calls.csv", encoding="utf-8")


def test_work_goes_on_when_the_reader_has_gone(tmp_path):
    with start(FIT) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (tmp_path / FIT[-1]).exists()


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
@pytest.mark.parametrize("cause", ["open", "read-only"])
def test_a_locked_output_is_refused_before_any_work(cause, tmp_path, capsys):
    target = tmp_path / FIT[-1]
    target.write_bytes(b"old")
    if cause == "open":
        import _winapi

        # As a spreadsheet holds it: others may only read.
        handle = _winapi.CreateFile(str(target), _winapi.GENERIC_READ, 1, 0, 3, 0, 0)
        status = main(FIT)
        _winapi.CloseHandle(handle)
    else:
        target.chmod(0o444)
        status = main(FIT)
    printed = capsys.readouterr()
    assert (status, printed.out, target.read_bytes()) == (1, "", b"old")
    assert "open in another program, or read-only" in printed.err
