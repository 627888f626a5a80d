"""The export command."""

import json
import lzma
import zlib
from argparse import Namespace
from pathlib import Path
from typing import Any

from xopen import xopen

from hdlss.cli._output import check_outputs, say
from hdlss.cli._reading import load_predictor
from hdlss.exporting import export
from hdlss.exporting._export import kind_of


def run_export(options: Namespace) -> None:
    inputs = [options.model, *filter(None, [options.result])]
    check_outputs([(options.output, kind_of(options.output))], inputs)
    result = options.result and _read_result(options.result)
    model = load_predictor(options.model)
    export(model, options.output, result=result, title=options.title)
    hint = "" if result else " It quotes no accuracy; to add one, pass --result."
    say(f"Wrote {options.output}.{hint}")


def _read_result(path: Path) -> dict[str, Any]:
    try:
        with xopen(path.expanduser(), "rb", threads=0) as file:
            result = json.load(file)
    except (ValueError, EOFError, lzma.LZMAError, zlib.error):
        result = None
    if not (isinstance(result, dict) and "hdlss_version" in result):
        raise ValueError(f"{path} is not the --json of evaluate or validate.")
    return result
