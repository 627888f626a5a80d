"""Each program's export, declared as data. A new one touches no other code."""

from hdlss.io.dialects import (
    _arrays,
    _metabolomics,
    _microbiome,
    _others,
    _proteomics,
    _reads,
)

# The first that fits is taken, so the general ones come last.
DIALECTS = [
    *_reads.DIALECTS,
    *_proteomics.DIALECTS,
    *_metabolomics.DIALECTS,
    *_microbiome.DIALECTS,
    *_arrays.DIALECTS,
    *_others.DIALECTS,
]
NAMES = tuple(dict.fromkeys(dialect.key for dialect in DIALECTS))
