"""Prints the CPU seconds of adelie's five-fold elastic net on a stored problem.

adelie needs NumPy 1, so this runs in an environment of its own, without hdlss.
"""

import sys
import time

import adelie
import numpy as np


def main(path: str, outcome: str) -> None:
    stored = np.load(path)
    X = np.log(stored["X"])
    X = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    if outcome == "survival":
        stop, status = stored["time"], 1.0 * stored["event"]
        family = adelie.glm.cox(np.zeros(len(X)), stop, status)
    elif outcome == "number":
        family = adelie.glm.gaussian(stored["value"])
    else:
        family = adelie.glm.binomial(1.0 * stored["y"])
    options = {"alpha": 0.5, "progress_bar": False, "intercept": outcome != "survival"}
    start = time.process_time()
    adelie.cv_grpnet(X, family, n_folds=5, seed=0, **options).fit(X, family, **options)
    print(time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
