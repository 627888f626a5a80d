import subprocess
import sys

import hdlss


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from hdlss.cli import main;"
        "atexit.register(lambda: print({'numpy', 'pandas', 'sklearn'} & "
        "{*sys.modules}));"
        "main(['evaluate', '--help'])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--covariate" in output
    assert output.splitlines()[-1] == "set()"


def test_every_public_name_is_there():
    assert [
        getattr(hdlss, name).__name__.split(".")[-1] for name in hdlss.__all__
    ] == hdlss.__all__
