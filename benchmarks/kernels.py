"""Times each kernel beside its peers, on one thread unless a column says otherwise."""

import argparse
from pathlib import Path

import companion_speed
import corex_speed
import glasso_speed
import predictive_speed
from threadpoolctl import threadpool_limits

import hdlss

KERNELS = {
    "corex": corex_speed,
    "glasso": glasso_speed,
    "predictive": predictive_speed,
    "companions": companion_speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("--only", nargs="+", choices=KERNELS, default=KERNELS)
    parser.add_argument("--bio-corex", type=Path, help="the path of its corex.py")
    parser.add_argument("--rscript", type=Path, help="an Rscript that has glassoFast")
    parser.add_argument(
        "--mrmr-python", type=Path, help="a Python with mrmr-selection and fast-select"
    )
    parser.add_argument(
        "--sklearn-seconds", type=float, default=60, help="its time limit; 0 skips it"
    )
    options = parser.parse_args()
    hdlss.show_config()
    with threadpool_limits(1):
        for name in options.only:
            KERNELS[name].run(options)


if __name__ == "__main__":
    main()
