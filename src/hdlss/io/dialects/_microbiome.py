"""Programs that profile microbial communities."""

from hdlss._utils.choices import IN_ROWS
from hdlss.io.dialects._dialect import COUNTS, SHARES, Block, Dialect

_LETTERS = {
    "species": "s",
    "genus": "g",
    "family": "f",
    "order": "o",
    "class": "c",
    "phylum": "p",
    "kingdom": "k",
    "domain": "d",
}
_RANKS, _GTDB_RANKS = (
    {
        rank: rf"(.*[{joints}])?{letter}__[^{joints}]*"
        for rank, letter in (_LETTERS | {"strain": "t"}).items()
    }
    for joints in ("|", "|;")
)
_TAXON = r"((?:[dk]__|d_0__).*|unassigned(?:;.*)?|.*;.*)"
_NUMBER = r"[\d.,]+"
_HUMANN = "#.?(pathway|gene.family|reaction)(.humann.*)?"


def _kraken(*minimizers: str) -> Dialect:
    """Its report has no header, and two more columns if minimizers were asked for."""
    return Dialect(
        "Kraken",
        (),
        first_row=(*[_NUMBER] * (3 + len(minimizers)), r"[urdk-]\d*", r"\d+", ".+"),
        unwritten_header=(
            "percent",
            "reads",
            "own",
            *minimizers,
            "rank",
            "taxid",
            "name",
        ),
        ids=("name", "taxid"),
        blocks={"reads": Block("reads", COUNTS)},
        row_parts=_LETTERS,
        row_parts_column="rank",
        unlisted="zero",
    )


DIALECTS = [
    _kraken(),
    _kraken("minimizers", "distinct"),
    Dialect(
        "Kraken",
        ("#perc", "tot_all", "lvl_type"),
        opens="#number of samples.*|#perc",
        ids=("name", "taxid"),
        blocks={"reads": Block("(?!tot_all)(.+)_all", COUNTS)},
        row_parts=_LETTERS,
        row_parts_column="lvl_type",
        unlisted="zero",
    ),
    # In MetaPhlAn's style, combined and alone.
    Dialect(
        "Kraken",
        ("#classification",),
        near="[kd]__[^|;]*",
        ids=("#classification",),
        row_parts=_RANKS,
        unlisted="zero",
    ),
    Dialect(
        "Kraken",
        (),
        first_row=("[kd]__[^|;]*", r"\d+"),
        unwritten_header=("name", "reads"),
        ids=("name",),
        blocks={"reads": Block("reads", COUNTS)},
        row_parts=_RANKS,
        unlisted="zero",
    ),
    Dialect(
        "Bracken",
        ("name", "taxonomy.id", "taxonomy.lvl", "new.est.reads|.+[ _]num"),
        ids=("name", "taxonomy.id"),
        blocks={
            "reads": Block("new.est.reads|(?!tot.num)(.+)[ _]num", COUNTS),
            "fraction": Block("fraction.total.reads|(?!tot.frac)(.+)[ _]frac", SHARES),
        },
        unlisted="zero",
    ),
    Dialect(
        "HUMAnN",
        (_HUMANN,),
        ids=(_HUMANN,),
        blocks={
            "abundance": Block(
                r"(?!#|.*_coverage\s*$)(.+?)(?:_abundance(?:[-.]\w+)*)?", SHARES
            )
        },
        dropped=r"(unmapped|unintegrated|ungrouped|reads_unmapped)(\|.*)?",
        row_parts={"totals": "[^|]*", "by species": r".*\|.*"},
        unlisted="zero",
    ),
    Dialect(
        "QIIME2",
        ("index", r"([dk]__|d_0__).*"),
        orientation=IN_ROWS,
        ids=("index",),
        blocks={"taxa": Block(_TAXON, COUNTS)},
        unlisted="zero",
    ),
    Dialect(
        "MetaPhlAn",
        ("#?clade_name", "relative_abundance"),
        ids=("#?clade_name",),
        blocks={"relative_abundance": Block("relative_abundance", SHARES)},
        row_parts=_GTDB_RANKS,
        unlisted="zero",
    ),
    Dialect(
        "MetaPhlAn",
        ("#?clade_name",),
        near="d__[^|;]*",
        ids=("#?clade_name",),
        row_parts=_GTDB_RANKS,
        unlisted="zero",
        kind=SHARES,
    ),
    Dialect(
        "MetaPhlAn",
        ("#?(clade_name|id|sampleid|taxonomy|)",),
        near="k__[^|;]*",
        ids=("#?(clade_name|id|sampleid|taxonomy|)",),
        annotation="ncbi_tax_id|clade_taxid",
        annotation_rows="#sampleid",
        row_parts=_RANKS,
        unlisted="zero",
        kind=SHARES,
    ),
    Dialect(
        "BIOM",
        ("#otu.?id",),
        ids=("#otu.?id",),
        annotation="taxonomy|consensus.?lineage|confidence|sequence",
        unlisted="zero",
    ),
    Dialect(
        "mothur",
        ("label", "group", "num[a-z]+"),
        orientation=IN_ROWS,
        ids=("group",),
        annotation="label|num(otus|asvs|taxa)",
        unlisted="zero",
        kind=COUNTS,
    ),
]
