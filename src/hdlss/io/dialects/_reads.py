"""Programs that count sequencing reads."""

from hdlss.io.dialects._dialect import (
    COUNTS,
    SHARES,
    Block,
    Dialect,
)

_STRANDS = {
    name: Block(name, COUNTS)
    for name in ("unstranded", "stranded_first", "stranded_second")
}

DIALECTS = [
    Dialect(
        "featureCounts",
        ("geneid", "chr", "start", "end", "strand", "length"),
        ids=("geneid",),
        annotation="chr|start|end|strand|length",
        kind=COUNTS,
    ),
    Dialect(
        "GDC",
        ("gene_id", "unstranded", "stranded_first"),
        ids=("gene_id", "gene_name"),
        blocks=_STRANDS
        | {
            "tpm_unstranded": Block("tpm_unstranded", SHARES),
            "fpkm_unstranded": Block("fpkm_unstranded"),
            "fpkm_uq_unstranded": Block("fpkm_uq_unstranded"),
        },
    ),
    Dialect(
        "STAR",
        ("n_unmapped",),
        unwritten_header=("gene", *_STRANDS),
        ids=("gene",),
        blocks=_STRANDS,
    ),
    Dialect(
        "HTSeq",
        (),
        near="(__)?no_feature",
        unwritten_header=("gene", "count"),
        ids=("gene",),
        blocks={"count": Block("count", COUNTS)},
    ),
    Dialect(
        "Salmon",
        ("name", "effectivelength", "tpm", "numreads"),
        ids=("name",),
        blocks={"NumReads": Block("numreads", COUNTS), "TPM": Block("tpm", SHARES)},
    ),
    Dialect(
        "kallisto",
        ("target_id", "eff_length", "est_counts", "tpm"),
        ids=("target_id",),
        blocks={"est_counts": Block("est_counts", COUNTS), "TPM": Block("tpm", SHARES)},
    ),
    Dialect(
        "RSEM",
        ("gene_id", "effective_length", "expected_count"),
        ids=("transcript_id", "gene_id"),
        blocks={
            "expected_count": Block("expected_count", COUNTS),
            "TPM": Block("tpm", SHARES),
            "FPKM": Block("fpkm"),
        },
    ),
]
