"""What each command does and prints."""

import json
from argparse import Namespace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
from sklearn.base import is_classifier
from tqdm import tqdm

import hdlss
from hdlss._core.assays import check_kinds
from hdlss._core.outcomes.kinds import OUTCOMES
from hdlss._core.state import covariates_of, terms_of
from hdlss._ext import _simd
from hdlss._utils.choices import METHODS
from hdlss._utils.labels import positive_code
from hdlss._utils.outputs import OutputKind
from hdlss._utils.remarks import Remark, anonymous
from hdlss._utils.text import counted, listed
from hdlss.cli._card import card_text
from hdlss.cli._examples import (
    GRADES,
    demo_dataset,
    two_assays,
    write_examples,
    write_two_assays,
    write_two_labs,
)
from hdlss.cli._flags import as_flags
from hdlss.cli._outcome import (
    kind_of,
    methods_for,
    order_of,
    outcomes_of,
    positive_of,
    require_learnable,
    require_outcome,
    title_of,
)
from hdlss.cli._output import (
    CARD,
    CONTRIBUTIONS,
    FEATURE_TABLE,
    PREDICTIONS,
    RESULTS,
    check_folder,
    check_outputs,
    printed_data_warnings,
    say,
    say_notes,
    shows_progress,
    write_csv,
    write_json,
)
from hdlss.cli._reading import (
    data_files,
    encoding_of,
    input_files,
    inputs_of,
    load_predictor,
    normalize_of,
    other_facts,
    read_cohorts,
    read_data,
    sets_of,
)
from hdlss.cohort import CohortPredictor
from hdlss.cohort._predictor import accepted, calls_with_notes
from hdlss.evaluation import Validations, evaluate, validate
from hdlss.evaluation.running._methods import standard_methods
from hdlss.io import Dataset, join_assays, read_gene_sets, read_signature
from hdlss.io._feature_list import read_feature_list
from hdlss.persistence import model_card, save
from hdlss.persistence._archive import model_files
from hdlss.preprocessing.normalizing._kinds import by_assay
from hdlss.report import write_figures
from hdlss.report._figures import Result, figure_files
from hdlss.report._page import REPORT, check_report_extra, report_page, write_page


def run_demo(options: Namespace) -> None:
    if options.two_assays and (options.two_labs or options.simulated != "class"):
        raise ValueError("--two-assays takes neither --two-labs nor --outcome.")
    if options.write is not None:
        if options.report or options.json or options.figures or options.feature_table:
            raise ValueError(
                "--write evaluates nothing, so it takes no --report, --json, "
                "--figures or --feature-table."
            )
        if options.two_assays:
            say(write_two_assays(options.write, options.seed))
        elif not options.two_labs:
            say(write_examples(options.write, options.seed, options.simulated))
        elif options.simulated == "class":
            say(write_two_labs(options.write, options.seed))
        else:
            raise ValueError("--two-labs simulates classes, and takes no --outcome.")
        return
    if options.two_labs:
        raise ValueError("--two-labs chooses the example files; add --write DIR.")
    _prepare_evaluation(options, [])
    dataset = demo_dataset(options.seed, options.simulated)
    dataset = join_assays(two_assays(options.seed)) if options.two_assays else dataset
    say(f"{dataset}\n")
    options.order = GRADES if options.simulated == "grades" else None
    options.method = options.method or ["all"]
    _evaluate(dataset, options, "Simulated data")
    say(f"SIMD path: {_simd.active_path()}.")


def run_evaluate(options: Namespace) -> None:
    _prepare_evaluation(options, input_files(options))
    dataset = read_data(options)
    _evaluate(
        dataset,
        options,
        f"{title_of(dataset)} in "
        f"{listed([path.name for path in data_files(options)], show=str)}",
    )


def run_fit(options: Namespace) -> None:
    check_outputs(_model_outputs(options.output), input_files(options))
    _refuse_what_the_method_lacks(options)
    dataset = read_data(options)
    require_learnable(dataset, 2)
    (model,) = methods_for(dataset, options, [options.method]).values()
    if options.max_features is not None:
        model.set_params(max_features=options.max_features)
    if options.order is not None:
        model.set_params(order=order_of(dataset, options))
    normalize = normalize_of(options, dataset.assays)
    check_kinds(normalize, dataset.assays)
    features = _listed(dataset, options)
    model.set_params(
        assays=dataset.assays,
        normalize=normalize,
        overrule=options.overrule,
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=shows_progress(options),
    )
    if any(_survival_names(options).values()):
        if options.time is None:
            raise ValueError("--event-name and --time-unit are for a time to an event.")
        model.set_params(**_survival_names(options))
    if options.covariate:
        model.set_params(covariates=dataset.covariates.columns.tolist())
    with printed_data_warnings():
        model.fit(
            inputs_of(dataset),
            outcomes_of(dataset),
            groups=dataset.groups,
            matched=sets_of(dataset, options),
            cohorts=dataset.cohorts,
            sample_info=other_facts(dataset, options),
            features=features,
        )
    say_notes(model.findings_)
    positive = None
    if is_classifier(model):
        positive = positive_code(positive_of(dataset, options), model.classes_)
        model = model.with_threshold(**_decision(dataset, options))
    say(by_assay(model.normalizations_))
    say(terms_of(model, positive))
    model.set_params(n_jobs=None, verbose=False)
    save(model, options.output, reading=dataset.reading)
    covariates = list(covariates_of(model))
    inputs = counted(int(np.delete(model.support_, covariates).sum()), "feature")
    if model.listed_ is not None and len(model.references_):
        inputs += f", {len(model.references_):,} of them as references for normalising"
    n_covariates = int(model.support_[covariates].sum())
    if n_covariates:
        inputs += f" and {counted(n_covariates, 'covariate')}"
    say(
        f"Wrote {options.output}: {type(model).__name__}, using {inputs}. For its "
        "accuracy, run hdlss evaluate."
    )
    _say_private(options.output)


def _refuse_what_the_method_lacks(options: Namespace) -> None:
    parameters = standard_methods()[METHODS[options.method]].get_params()
    if options.max_features is not None and "max_features" not in parameters:
        raise ValueError(
            f"{options.method} selects whole blocks, and takes no --max-features. "
            "Use --method hdlss."
        )
    for flag, given in (
        ("covariate", options.covariate or None),
        ("order", options.order),
    ):
        if given is not None and options.method != "hdlss":
            raise ValueError(f"{options.method} takes no --{flag}. Use --method hdlss.")


def run_predict(options: Namespace) -> None:
    tables = [(options.output, PREDICTIONS), (options.explain, CONTRIBUTIONS)]
    check_outputs(tables + _model_outputs(options.save_adapted), input_files(options))
    if options.save_adapted and not options.adapt:
        raise ValueError("--save-adapted needs --adapt.")
    predictor = CohortPredictor(load_predictor(options.model), **_matching(options))
    dataset = read_data(options, predictor.model)
    matched = accepted(predictor, inputs_of(dataset), sets_of(dataset, options))
    match = matched.match
    model = matched.model
    table = calls_with_notes(matched, options.horizon)
    table = table.astype({"prediction": object}) if is_classifier(model) else table
    table = table.reindex(dataset.left_out.index)
    table["note"] = table["note"].fillna(dataset.left_out)
    if options.explain:
        contributions = model.explain(match.X).to_frame()
        write_csv(contributions, options.explain, CONTRIBUTIONS)
    write_csv(table.reset_index(), options.output, PREDICTIONS)
    say(by_assay(model.normalizations_))
    say(match)
    counts = table["prediction"].value_counts().sort_index().items()
    called = [f"{name!r} ({count})" for name, count in counts]
    if not is_classifier(model):
        called = [f"{counted(table['prediction'].count(), 'prediction')}"]
    n_withheld = table["prediction"].isna().sum()
    if n_withheld:
        called.append(f"no call ({n_withheld}), for the reason in each one's note")
    say(f"Wrote {options.output}: {', '.join(called)}.")
    if options.explain:
        say(f"Wrote {options.explain}: each feature's contribution to each sample.")
    if options.save_adapted:
        save(model, options.save_adapted)
        say(
            f"Wrote {options.save_adapted}: use it without --adapt for this laboratory."
        )
        _say_private(options.save_adapted)


def _signatures(options: Namespace) -> dict[str, object] | None:
    signatures: dict[str, object] = {}
    for name, path in getattr(options, "signature", ()):
        if name in signatures:
            raise ValueError(f"Two signatures are named {name!r}.")
        if is_zipfile(path.expanduser()):
            signatures[name] = load_predictor(path)
        else:
            signatures[name] = read_signature(path, encoding_of(options))
    return signatures or None


def run_validate(options: Namespace) -> None:
    _prepare_evaluation(options, input_files(options))
    model = load_predictor(options.model)
    require_outcome(model, options)
    signatures = _signatures(options)
    cohorts = read_cohorts(options, model)
    has_threshold = getattr(model, "threshold_", None) is not None
    results = {}
    for name, dataset in cohorts.items():
        positive = options.positive if has_threshold else positive_of(dataset, options)
        try:
            results[name] = validate(
                model,
                inputs_of(dataset),
                outcomes_of(dataset),
                groups=dataset.groups,
                matched=sets_of(dataset, options),
                sample_info=other_facts(dataset, options),
                overrule=options.overrule,
                positive=positive,
                horizon=options.horizon,
                time_unit=options.time_unit,
                covariates=dataset.covariates.columns.tolist(),
                signatures=signatures,
                **_matching(options),
            )
        except ValueError as error:
            raise ValueError(f"{name}: " * (len(cohorts) > 1) + str(error)) from None
    title = f"{options.model.name} on {listed(list(cohorts), show=str)}"
    if len(cohorts) == 1:
        _publish(results[name], dataset.notices, options, title)
        return
    notices = [
        Remark(f"{name}: {text}", f"{name}: {anonymous(text)}")
        for name, dataset in cohorts.items()
        for text in dataset.notices
    ]
    _publish(Validations(results), notices, options, title)


def _say_score(metric: str, method: str, score: float) -> None:
    with tqdm.external_write_mode():
        say(f"{method}: {metric} {score:.3f}")


def _say_private(model: Path) -> None:
    for path, _ in model_files(model)[1:]:
        say(
            f"Share that file alone. Keep {path} to yourself: it has a record of each "
            "training sample, by which hdlss validate recognises them."
        )


def _survival_names(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name, None) for name in ("event_name", "time_unit")}


def _decision(dataset: Dataset, options: Namespace) -> dict[str, Any]:
    return {
        "positive": positive_of(dataset, options),
        "sensitivity": options.sensitivity,
        "specificity": options.specificity,
    }


def _listed(dataset: Dataset, options: Namespace) -> list[str] | None:
    """The features that ``--features`` lists."""
    if getattr(options, "features", None) is None:
        return None
    names = read_feature_list(
        options.features, dataset.X.columns.tolist(), encoding_of(options)
    )
    dataset.notices.append(
        f"Kept the {counted(len(names), 'feature')} in {options.features.name}."
    )
    say(f"{dataset.notices[-1]}\n")
    return names


def _matching(options: Namespace) -> dict[str, Any]:
    return {
        "min_coverage": options.min_coverage,
        "adapt": options.adapt,
        "shares": dict(options.shares) or None,
        "reference": dict(options.reference) or None,
    }


def run_inspect(options: Namespace) -> None:
    to_file = options.json not in (None, Path("-"))
    check_outputs([(options.json, CARD)] if to_file else [], [options.model])
    card = model_card(options.model)
    if to_file:
        write_json(card, options.json, CARD)
    elif options.json:
        say(json.dumps(card, indent=1))
        return
    defaults = getattr(hdlss, card["method"])().get_params()
    say(card_text(card, defaults, options.top))


def _model_outputs(path: Path | None) -> list[tuple[Path | None, OutputKind]]:
    return [] if path is None else list(model_files(path))


def _prepare_evaluation(options: Namespace, inputs: list[Path]) -> None:
    outputs = [(options.report, REPORT), (options.json, RESULTS)]
    outputs.append((getattr(options, "feature_table", None), FEATURE_TABLE))
    if options.figures:
        check_folder(options.figures)
        if options.figures.expanduser().is_dir():
            is_validation = options.command == "validate"
            outputs += figure_files(
                options.figures, options.figure_format, is_validation
            )
    check_outputs(outputs, inputs)
    if options.report or options.figures:
        check_report_extra()


def _evaluate(dataset: Dataset, options: Namespace, title: str) -> None:
    require_learnable(dataset, 3)
    methods = methods_for(dataset, options, options.method)
    kind = kind_of(dataset)
    headline = next(iter(OUTCOMES[kind].metrics.values()))
    say_score = partial(_say_score, headline.name)
    result = evaluate(
        inputs_of(dataset),
        outcomes_of(dataset),
        methods,
        outcome=kind,
        order=order_of(dataset, options),
        horizon=options.horizon,
        **_survival_names(options),
        groups=dataset.groups,
        matched=sets_of(dataset, options),
        cohorts=dataset.cohorts,
        covariates=dataset.covariates.columns.tolist(),
        sample_info=other_facts(dataset, options),
        features=_listed(dataset, options),
        signatures=_signatures(options),
        gene_sets=options.gene_sets
        and read_gene_sets(options.gene_sets, encoding_of(options)),
        overrule=getattr(options, "overrule", None),
        prevalence=options.prevalence,
        **_decision(dataset, options),
        learning_curve=not options.no_learning_curve,
        on_score=say_score if len(methods) > 1 or options.permutations else None,
        normalize=normalize_of(options, dataset.assays),
        assays=dataset.assays,
        n_folds=options.folds,
        n_repeats=options.repeats,
        n_permutations=options.permutations,
        signature_size=options.signature_size,
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=shows_progress(options),
    )
    if len(methods) > 1 or options.permutations:
        say("")
    if result.n_folds != options.folds and not result.n_cohorts:
        say(
            f"Using {result.n_folds} folds, to fit the smallest {result.words.stratum}."
        )
    if options.feature_table:
        table = result.feature_table.sort_values("p_value", kind="stable")
        write_csv(table.reset_index(), options.feature_table, FEATURE_TABLE)
    _publish(result, dataset.notices, options, title)
    if options.feature_table:
        say(f"Wrote {options.feature_table}.")


def _publish(
    result: Result, notices: list[Any], options: Namespace, title: str
) -> None:
    if options.json:
        extras = {"hdlss_version": version("hdlss"), "notices": notices}
        write_json(extras | result.to_dict(), options.json, RESULTS)
    if options.report:
        write_page(
            as_flags(report_page(result, options.title or title, notices)),
            options.report,
        )
    if options.figures:
        write_figures(result, options.figures, options.figure_format)
    say(f"{result}\n")
    for path in filter(None, [options.json, options.report, options.figures]):
        say(f"Wrote {path}.")
