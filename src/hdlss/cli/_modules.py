"""The command that finds modules."""

from argparse import Namespace

from hdlss._utils.text import listed, name_key
from hdlss.cli._output import (
    check_folder,
    check_outputs,
    printed_data_warnings,
    say,
    say_notes,
)
from hdlss.cli._reading import (
    data_files,
    encoding_of,
    input_files,
    normalize_of,
    other_facts,
    read_data,
)
from hdlss.io import read_dataset, read_gene_sets
from hdlss.modules import Modules
from hdlss.preprocessing.normalizing._kinds import by_assay
from hdlss.report import write_modules
from hdlss.report._modules import MODULE_FILES, module_cells, modules_verdict
from hdlss.report._page import check_report_extra


def run_modules(options: Namespace) -> None:
    folder = options.output.expanduser()
    gene_sets = None
    check_folder(folder)
    if folder.is_dir():
        outputs = [(folder / name, kind) for name, kind in MODULE_FILES.items()]
        inputs = input_files(options) + list(filter(None, [options.preserved_in]))
        check_outputs(outputs, inputs)
    check_report_extra()
    if options.preserved_in and options.assay:
        raise ValueError("--preserved-in takes a study of one assay.")
    if options.gene_sets:
        gene_sets = read_gene_sets(options.gene_sets, encoding_of(options))
    dataset = read_data(options)
    modules = Modules(
        min_size=options.min_size,
        assays=dataset.assays,
        normalize=normalize_of(options, dataset.assays),
        overrule=options.overrule,
        random_state=options.seed,
        n_jobs=options.jobs,
    )
    facts = other_facts(dataset, options)
    designs = [name_key(name or "") for name in (options.group, options.cohort)]
    traits = facts.loc[:, ~facts.columns.map(name_key).isin(designs)]
    with printed_data_warnings():
        modules.fit(
            dataset.X,
            groups=dataset.groups,
            cohorts=dataset.cohorts,
            sample_info=traits,
        )
    say_notes(modules.findings_)
    written = write_modules(
        modules,
        dataset.X,
        folder,
        traits=traits,
        survival=dataset.y if options.time else None,
        groups=dataset.groups,
        cohorts=dataset.cohorts,
        gene_sets=gene_sets,
        other_study=options.preserved_in
        and read_dataset(
            options.preserved_in,
            features=dataset.X.columns,
            like=dataset.reading,
            encoding=encoding_of(options),
        ).X,
        links=options.links,
        title=f"Modules in {listed([p.name for p in data_files(options)], show=str)}",
        notes=dataset.notices,
    )
    say(f"{by_assay(modules.normalizations_)}\n\n{modules_verdict(modules)}\n")
    for number, size, stability, _, hubs in module_cells(
        modules.summary(5).reset_index()
    )[1:]:
        say(f"Module {number}: {size} features, stability {stability}; {hubs}")
    if options.preserved_in and not modules.n_modules_:
        say(f"So there is none to test in {options.preserved_in}.")
    say(f"\nWrote {folder}: {', '.join(path.name for path in written)}.")
