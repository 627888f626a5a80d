"""Programs that profile microbial communities."""

from hdlss._utils.choices import IN_ROWS
from hdlss.io.dialects._dialect import COUNTS, SHARES, Block, Dialect

_RANKS = {
    rank: rf"(.*\|)?{letter}__[^|]*"
    for rank, letter in [
        ("species", "s"),
        ("genus", "g"),
        ("family", "f"),
        ("order", "o"),
        ("class", "c"),
        ("phylum", "p"),
        ("kingdom", "k"),
        ("strain", "t"),
    ]
}

DIALECTS = [
    Dialect(
        "MetaPhlAn",
        ("#?clade_name", "relative_abundance"),
        ids=("#?clade_name",),
        blocks={"relative_abundance": Block("relative_abundance", SHARES)},
        row_parts=_RANKS,
        unlisted="zero",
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
