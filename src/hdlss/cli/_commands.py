"""What each command does and prints."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from hdlss._ext import _simd
from hdlss._utils.text import listed
from hdlss.cli._card import card_text
from hdlss.cli._examples import demo_dataset, write_examples
from hdlss.cli._output import (
    check_outputs,
    printed_data_warnings,
    write_csv,
    write_json,
)
from hdlss.cohort import CohortPredictor
from hdlss.evaluation import evaluate
from hdlss.evaluation.running._methods import standard_methods
from hdlss.io import Dataset, read_dataset
from hdlss.persistence import load, model_card, save
from hdlss.report._page import check_report_extra, write_report

METHODS = {
    "hdlss": "HDLSSClassifier",
    "corex": "CorExClassifier",
    "block-lda": "BlockLDA",
    "bayesian": "BayesianBlockClassifier",
    "svm": "Linear SVM",
}


def run_demo(options: Namespace) -> None:
    if options.write is not None:
        if options.report or options.json:
            raise ValueError(
                "--write evaluates nothing, so it takes no --report or --json."
            )
        print(write_examples(options.write, options.seed))
        return
    _prepare_evaluation(options, [])
    print(dataset := demo_dataset(options.seed), end="\n\n", flush=True)
    _evaluate(dataset, options, "Simulated data")
    print(f"SIMD path: {_simd.active_path()}.")


def run_evaluate(options: Namespace) -> None:
    _prepare_evaluation(options, [options.data, options.samples])
    dataset = _read(options)
    _evaluate(dataset, options, f"{_labels(dataset).name} in {options.data.name}")


def run_fit(options: Namespace) -> None:
    check_outputs([options.output], [options.data, options.samples])
    model = standard_methods()[METHODS[options.method]]
    if options.max_features is not None:
        if "max_features" not in model.get_params():
            raise ValueError(
                f"{options.method} selects whole blocks, and takes no --max-features. "
                "Use --method hdlss."
            )
        model.set_params(max_features=options.max_features)
    dataset = _read(options)
    model.set_params(
        normalize=_normalize(options),
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=not options.quiet,
    )
    with printed_data_warnings():
        model.fit(dataset.X, _labels(dataset), groups=dataset.groups)
    print(model.normalization_)
    save(model.set_params(n_jobs=None, verbose=False), options.output)
    print(
        f"Wrote {options.output}: {type(model).__name__}, using "
        f"{model.support_.sum():,} features. For its accuracy, run hdlss evaluate."
    )


def run_predict(options: Namespace) -> None:
    check_outputs([options.output, options.explain], [options.model, options.data])
    predictor = CohortPredictor(load(options.model), min_coverage=options.min_coverage)
    X = _read(options, predictor.weights_.index).X
    table = predictor.predict_frame(X)
    if options.explain:
        write_csv(predictor.explain(X).to_frame(), options.explain)
    write_csv(table.reset_index(), options.output)
    print(predictor.model.normalization_)
    print(predictor.match(X))
    counts = table["prediction"].value_counts().sort_index().items()
    called = ", ".join(f"{name!r} ({count})" for name, count in counts)
    print(f"Wrote {options.output}: {called}.")
    if options.explain:
        print(f"Wrote {options.explain}: each feature's contribution to each sample.")


def run_inspect(options: Namespace) -> None:
    to_file = options.json not in (None, Path("-"))
    check_outputs([options.json] if to_file else [], [options.model])
    card = model_card(options.model)
    if to_file:
        write_json(card, options.json)
    elif options.json:
        print(json.dumps(card, indent=1))
        return
    defaults = standard_methods()[card["method"]].get_params()
    print(card_text(card, defaults, options.top))


def _read(options: Namespace, features: Iterable[str] | None = None) -> Dataset:
    dataset = read_dataset(
        options.data,
        getattr(options, "label", None),
        samples=getattr(options, "samples", None),
        group=getattr(options, "group", None),
        id_column=options.id_column,
        feature_column=options.feature_column,
        orientation=options.orientation,
        features=features,
        ignore=options.ignore,
        decimal=options.decimal,
        encoding=options.encoding,
        part=options.part,
        # A bar would stand in a log beside the one line of an error.
        verbose=not options.quiet and sys.stderr.isatty(),
    )
    print(dataset, end="\n\n", flush=True)
    return dataset


def _normalize(options: Namespace) -> str | None:
    return None if options.normalize == "none" else options.normalize


def _labels(dataset: Dataset) -> "pd.Series[str]":
    if dataset.y is None:
        names = listed([name for name in dataset.sample_info if name], 12)
        hint = f" The samples have {names}." if names else ""
        raise ValueError(f"name the column of classes with --label.{hint}")
    return dataset.y


def _prepare_evaluation(options: Namespace, inputs: list[Path | None]) -> None:
    check_outputs([options.report, options.json], inputs)
    if options.report:
        check_report_extra()


def _evaluate(dataset: Dataset, options: Namespace, title: str) -> None:
    available = standard_methods()
    names = [METHODS[short] for short in options.method or METHODS]
    result = evaluate(
        dataset.X,
        _labels(dataset),
        {name: available[name] for name in names},
        groups=dataset.groups,
        normalize=_normalize(options),
        n_folds=options.folds,
        n_repeats=options.repeats,
        n_permutations=options.permutations,
        signature_size=options.signature_size,
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=not options.quiet,
    )
    if result.n_folds != options.folds:
        print(f"Using {result.n_folds} folds, to fit the smallest class.")
    print(result, end="\n\n")
    if options.json:
        extras = {"hdlss_version": version("hdlss"), "notices": dataset.notices}
        write_json(extras | result.to_dict(), options.json)
        print(f"Wrote {options.json}.")
    if options.report:
        write_report(result, options.report, title=title, notes=dataset.notices)
        print(f"Wrote {options.report}.")
