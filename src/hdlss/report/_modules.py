"""Writes modules to a folder: tables, gene sets and a report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

import hdlss.plot as plot
from hdlss._utils.estimator import feature_labels
from hdlss._utils.findings import notes_among, warnings_among
from hdlss._utils.outputs import OutputKind, write_together
from hdlss._utils.remarks import anonymous
from hdlss._utils.tables import as_text, csv_text
from hdlss._utils.text import counted
from hdlss.evaluation.wording._paragraph import versions
from hdlss.evaluation.wording._tables import Cells
from hdlss.evaluation.wording._verdict import Verdict
from hdlss.modules import Modules, enrichment, trait_associations
from hdlss.modules._design import settled_design
from hdlss.persistence._archive import MODEL, packed_modules
from hdlss.plot._modules import MOST_MODULES, MOST_TRAITS
from hdlss.report._figures import data_uri
from hdlss.report._page import REPORT, template

# Under it, a module counts as dissolved (Hennig 2007).
_STABLE = 0.5
_OPENINGS = {
    "modules.csv": b"module,size,stability,",
    "membership.csv": b"feature,module,loading",
    "scores.csv": rb"sample(,module0|\r)",
    "traits.csv": b"module,trait,level,",
    "enrichment.csv": b"module,set,overlap,",
    "preservation.csv": b"module,found,density,",
    "links.csv": b"feature,partner,partial_correlation,",
    "modules.gmt": rb"module0\tstability ",
    "background.txt": rb"background\n",
}
MODULE_FILES = {
    name: OutputKind(f"the {name} of modules", opening)
    for name, opening in _OPENINGS.items()
} | {"report.html": REPORT, "modules.hdlss": MODEL}


def write_modules(
    modules: Modules,
    X: ArrayLike,
    folder: str | PathLike[str],
    *,
    traits: pd.DataFrame | None = None,
    survival: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    gene_sets: Mapping[str, Iterable[str]] | None = None,
    other_study: ArrayLike | None = None,
    links: int = 0,
    title: str = "Modules",
    notes: Sequence[str] = (),
) -> list[Path]:
    """Write the modules' tables, gene sets and model, and a report without IDs.

    An earlier run's files are replaced or removed, once all the new ones are complete.
    Any other file is refused.

    Parameters
    ----------
    modules : Modules
    X : array-like of shape (n_samples, n_features)
        The samples to score.
    folder : path
    traits, survival, groups, cohorts
        For :func:`~hdlss.modules.trait_associations`.
    gene_sets : mapping, default=None
        For :func:`~hdlss.modules.enrichment`.
    other_study : array-like, default=None
        For :meth:`~hdlss.modules.Modules.preservation`.
    links : int, default=0
        The module whose direct links are drawn.
    title, notes
        As in :func:`write_report`.

    Returns
    -------
    list of Path
        The files written.
    """
    values = modules.transform(X)
    ids = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values))
    scores = pd.DataFrame(values, ids.to_flat_index().rename("sample")).add_prefix(
        "module"
    )
    tables = {
        "modules": modules.summary().reset_index(),
        "membership": modules.membership(),
        "scores": scores.reset_index(),
    }
    if modules.n_modules_:
        subjects, batches = settled_design(modules, X, groups, cohorts, traits)
        tables["links"] = modules.direct_links(
            X, links, groups=subjects, cohorts=batches
        )
        if traits is not None or survival is not None:
            tables["traits"] = trait_associations(
                scores,
                traits,
                survival=survival,
                groups=subjects if groups is None else groups,
                cohorts=cohorts,
                overrule=modules.overrule,
            )
        if gene_sets is not None:
            tables["enrichment"] = enrichment(modules, gene_sets)
        if other_study is not None:
            tables["preservation"] = modules.preservation(other_study).reset_index()
    texts = {
        f"{name}.csv": csv_text(table.map(_joined)) for name, table in tables.items()
    }
    texts["modules.gmt"] = "".join(
        f"module{number}\tstability {modules.stability_[number]:.2f}\t"
        + "\t".join(map(_one_cell, members["feature"]))
        + "\n"
        for number, (_, members) in enumerate(tables["membership"].groupby("module"))
    )
    background = map(_one_cell, feature_labels(modules)[modules.background_])
    texts["background.txt"] = "\n".join(["background", *background, ""])
    texts["report.html"] = _page(modules, tables, links, title, notes)
    contents = {name: text.encode(errors="replace") for name, text in texts.items()}
    contents["modules.hdlss"] = packed_modules(modules)
    return _write(Path(folder).expanduser(), contents)


def _joined(cell: object) -> object:
    return "; ".join(map(str, cell)) if isinstance(cell, list) else cell


def _one_cell(name: object) -> str:
    return str(as_text(re.sub(r"[\t\r\n]", " ", str(name))))


def _write(folder: Path, contents: dict[str, bytes]) -> list[Path]:
    """An earlier run's tables go too, as their modules' numbers would mislead."""
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {name: (folder / name, kind) for name, kind in MODULE_FILES.items()}
    write_together(
        {outputs[n]: content for n, content in contents.items()}, outputs.values()
    )
    return [folder / name for name in contents]


def modules_verdict(modules: Modules) -> Verdict:
    """What was found, in plain words."""
    if not modules.n_modules_:
        return Verdict(
            "No module was found.",
            [
                "The features move together no more than shuffled ones do. With few "
                "samples, only very tight modules can show."
            ],
        )
    n_stable = (modules.stability_ >= _STABLE).sum()
    sentence = (
        f"They hold {(modules.labels_ >= 0).sum():,} of the "
        f"{modules.background_.sum():,} features that were detected. {n_stable:,} of "
        f"them would be found again in a study of half the size (stability {_STABLE} "
        "or more)."
    )
    return Verdict(
        f"We found {counted(modules.n_modules_, 'module')}.", [sentence], True
    )


def module_cells(summary: pd.DataFrame) -> Cells:
    rows = [
        [
            str(number),
            f"{size:,}",
            f"{stability:.2f}",
            f"{explained:.0%}",
            "Barely expressed: " * is_faint + ", ".join(map(str, hubs)),
        ]
        for number, size, stability, explained, hubs, is_faint in summary.to_numpy()
    ]
    return [["Module", "Size", "Stability", "Explained", "Hubs"], *rows] if rows else []


def _enriched_cells(table: pd.DataFrame) -> Cells:
    rows = [
        [
            str(r["module"]),
            r["set"],
            f"{r['overlap']} of {r['set_size']}",
            f"{r['fold']:.1f}",
            f"{r['fdr']:.1g}",
        ]
        for r in table.groupby("module").head(3).to_dict("records")
    ]
    return [["Module", "Set", "Genes", "Fold", "FDR"], *rows] if rows else []


def _preserved_cells(table: pd.DataFrame) -> Cells:
    return [["Module", "Found", "Density", "z", "Preserved"]] + [
        [
            str(number),
            f"{found:,}",
            f"{density:.2f}",
            f"{z:.1f}",
            "yes" if is_kept else "no",
        ]
        if pd.notna(z)
        else [str(number), f"{found:,}", "-", "-", "unknown"]
        for number, found, density, z, is_kept in table.to_numpy(object)
    ]


def _page(
    modules: Modules,
    tables: dict[str, pd.DataFrame],
    links: int,
    title: str,
    notes: Sequence[str],
) -> str:
    figures = {}
    traits = tables.get("traits", pd.DataFrame(columns=["fdr"]))
    if len(traits):
        width = min(len(traits.groupby(["trait", "level"], sort=False)), MOST_TRAITS)
        size = 2.6 + 0.36 * width, 1.8 + 0.2 * min(modules.n_modules_, MOST_MODULES)
        figures["module_traits"] = data_uri(partial(plot.module_traits, traits), size)
    if len(tables.get("links", ())):
        figures["module_links"] = data_uri(
            partial(plot.module_links, tables["links"]), (6, 6)
        )
    return template("modules.html.jinja").render(
        title=title,
        notes=list(map(anonymous, [*notes_among(modules.findings_), *notes])),
        warnings=list(map(anonymous, warnings_among(modules.findings_))),
        verdict=modules_verdict(modules),
        n_samples=len(tables["scores"]),
        n_features=modules.n_features_in_,
        modules=module_cells(tables["modules"]),
        n_associated=(traits["fdr"] <= 0.05).sum(),
        enriched=_enriched_cells(tables["enrichment"])
        if "enrichment" in tables
        else None,
        preserved=_preserved_cells(tables["preservation"])
        if "preservation" in tables
        else [],
        linked=links,
        figures=figures,
        steps=modules.describe(),
        versions=versions(),
    )
