"""Reruns the experiments of both theses, as published and at hdlss's defaults."""

import argparse
import warnings
from pathlib import Path

from theses import corex_ci, curves, extractors, heat_maps, tillander

from hdlss import DataWarning

EXPERIMENTS = {
    "heat-maps": heat_maps.run,
    "corex-ci": corex_ci.run,
    "corex-ci-gap": corex_ci.explain_gap,
    "extractors-3.2": extractors.run_by_equation,
    "curves": curves.run,
    "phase-diagram": tillander.phase_diagram,
    "selection": tillander.compare_selections,
    "bayesian": tillander.compare_classifiers,
    "extractors": extractors.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("output", type=Path, help="a folder for figures and tables")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    parser.add_argument("--splits", type=int, default=30)
    parser.add_argument(
        "--large-splits", type=int, default=2, help="where there are 4,000 rows or more"
    )
    parser.add_argument("--jobs", type=int, default=1, help="splits to run at once")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        EXPERIMENTS[name](options)


if __name__ == "__main__":
    main()
