"""Chooses the number of factors on held-out rows.

Training total correlation only ever rises with more factors. On new rows, the sum of a
factor's log Z is a log-likelihood ratio against independent features, and a factor that
has fitted noise makes it negative.
"""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from hdlss._utils.arrays import Mask
from hdlss._utils.progress import with_progress
from hdlss._utils.seeds import draw_seeds
from hdlss._utils.threads import Workers
from hdlss.corex._inputs import Inputs, Label
from hdlss.corex._iteration import mutual_information
from hdlss.corex._model import Model
from hdlss.corex._solver import Settings, Solution, solve
from hdlss.stats._folds import inner_folds

_FIRST_SIZE, LAST_SIZE = 16, 128
_CROWDED = 0.75
_BATCHES = (1, 2), (3, 4)
_NEARLY = 8
_LEAST_LOG_RATIO = np.log(20)


def choose_n_factors(
    inputs: Inputs,
    label: Label | None,
    settings: Settings,
    rng: np.random.RandomState,
    workers: Workers,
) -> int:
    """The median over the folds of the factors that hold up, anchors included."""
    n_anchors = 0 if label is None else len(label.anchors)
    codes = np.zeros(inputs.n_samples, dtype=np.intp) if label is None else label.codes
    folds = inner_folds(codes, rng)
    seeds = draw_seeds(rng, folds.max() + 1)
    quiet = replace(settings, n_init=1, verbose=False)
    most = min(LAST_SIZE, max(min(inputs.values.shape) // 2, 1))

    def count_lasting(fold: int, size: int, threads: Workers | None) -> int:
        training = np.flatnonzero(folds != fold)
        held_out = np.flatnonzero(folds == fold)
        seen, threads = inputs.take(training), threads or Workers()
        solution = solve(
            seen,
            label and label.take(training),
            n_anchors + size,
            quiet,
            np.random.RandomState(seeds[fold]),
            threads,
        )
        return _count_lasting(solution, seen, inputs.take(held_out), threads)

    # The first fold finds how much room the factors need.
    size = min(_FIRST_SIZE, most)
    first = count_lasting(0, size, workers)
    while first > n_anchors + _CROWDED * size and size < most:
        size = min(2 * size, most)
        first = count_lasting(0, size, workers)
    counts = [first]
    # The median of five lies among any three, so three that nearly agree will do.
    for batch in with_progress(
        _BATCHES, "Sizing", total=len(_BATCHES), show=settings.verbose
    ):
        if len(counts) < 3 or np.ptp(counts) > max(counts) // _NEARLY:
            counts += Parallel(workers.count, prefer="threads")(
                delayed(count_lasting)(fold, size, None)
                for fold in batch
                if fold < len(seeds)
            )
    return max(int(np.median(counts)), n_anchors, 1)


def _count_lasting(
    solution: Solution, training: Inputs, held_out: Inputs, workers: Workers
) -> int:
    model = solution.model
    # Among thousands of inputs, those that joined by chance can drown a small group.
    # So a factor may also pass on its inputs that no search would find by chance.
    information = mutual_information(training, solution.posterior, workers, model)
    gains = training.n_samples * information[model.inputs, model.factors]
    core = model.of_pairs(gains > np.log(len(training.values)))
    lasting = model.anchored | _holds_up(core, held_out)
    lasting |= _holds_up(model.of_pairs(~lasting[model.factors]), held_out)
    return int(lasting.sum())


def _holds_up(model: Model, held_out: Inputs) -> Mask:
    return model.log_normalisers(held_out).sum(axis=1) > _LEAST_LOG_RATIO
