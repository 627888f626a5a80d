import os
import subprocess
import sys

import hdlss
from hdlss._ext import _simd


def show_config_with(path):
    return subprocess.run(
        [sys.executable, "-c", "import hdlss; hdlss.show_config()"],
        env={**os.environ, "HDLSS_SIMD": path},
        capture_output=True,
        text=True,
    )


def test_show_config_names_the_path(simd_path, capsys):
    hdlss.show_config()
    assert f"SIMD path: {simd_path}\n" in capsys.readouterr().out


def test_fastest_path_is_the_default():
    assert f"SIMD path: {_simd.usable_paths()[0]}\n" in show_config_with("").stdout


def test_environment_selects_the_baseline():
    assert "SIMD path: baseline\n" in show_config_with("baseline").stdout


def test_unknown_path_is_refused_with_the_choices():
    assert "choose from" in show_config_with("sse9").stderr
