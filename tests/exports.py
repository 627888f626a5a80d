# ruff: noqa: E501
"""Two samples by two features, as each program would write them. Bars are tabs."""

VALUES = [[100, 300], [200, 400]]
# By name: the kind of measurement, and the text.
MATRICES = {
    "featureCounts": (
        "counts",
        """# Program:featureCounts v2; Command:"featureCounts" "-a" "x.gtf"
Geneid|Chr|Start|End|Strand|Length|/run/a/S1.bam|/run/b/S2.bam
A|1;1|5;9|7;12|+;+|7|100|200
B|2|5|9|-|5|300|400""",
    ),
    "MaxQuant": (
        "intensities",
        """Protein IDs|Peptides|iBAQ peptides|iBAQ S1|iBAQ S2|LFQ intensity S1|LFQ intensity S2|Reverse|id
A|3|9|71|72|100|200||0
CON__P1|3|9|1|1|1|1||1
C|3|9|1|1|1|1|+|2
B|4|9|73|74|300|400|""",
    ),
    "DIA-NN": (
        "intensities",
        r"""Protein.Group|Protein.Names|Genes|N.Sequences|D:\raw\S1.d|D:\raw\S2.d
A|x|g|3|100|200
B|y|g|4|300|400""",
    ),
    "DIA-NN long": (
        "intensities",
        """Run|Protein.Group|Precursor.Id|PG.MaxLFQ
S1|A|p1|100
S1|A|p2|100
S1|B|p3|300
S2|B|p3|400
S2|A|p1|200""",
    ),
    "FragPipe": (
        "intensities",
        """Protein|Protein ID|Combined Spectral Count|S1 Intensity|S2 Intensity|S1 MaxLFQ Intensity|S2 MaxLFQ Intensity
A|a|9|1|2|100|200
contam_C|c|9|1|2|1|2
B|b|9|3|4|300|400""",
    ),
    "Spectronaut": (
        "intensities",
        """PG.ProteinGroups|PG.Qvalue|[1] S1.raw.PG.NrOfPrecursorsMeasured|[1] S1.raw.PG.Quantity|[2] S2.raw.PG.Quantity
A|0.01|2|100|200
B|0.01|2|300|400""",
    ),
    "Olink": (
        "other",
        """Run 1|NPX Manager||
Panel|P|P|P
Assay|A|B|QC Warning
OlinkID|O1|O2|
S1|100|300|Pass
CONTROL_SAMPLE_AS 1|1|1|Pass
CONTROL_SAMPLE_AS 1|2|2|Pass
S2|200|400|Warning
LOD|1|1|""",
    ),
    "Olink long": (
        "other",
        """SampleID|OlinkID|Assay|LOD|NPX
S1|O1|A|1|100
S2|O1|A|1|200
S1|O2|B|1|300
S2|O2|B|1|400""",
    ),
    "MZmine": (
        "intensities",
        """id|mz|area|datafile:S1.mzML:rt|datafile:S1.mzML:area|datafile:S2.mzML:area
A|80.1|9|1.5|100|200
B|90.1|9|2.5|300|400""",
    ),
    "MetaboLights": (
        None,
        """database_identifier|metabolite_identification|mass_to_charge|taxid|S1|S2
unknown|A|80.1|9606|100|200
unknown|B|90.1|9606|300|400""",
    ),
    "MetaboAnalyst": (None, "Sample|S1|S2\nLabel|0|1\nA|100|200\nB|300|400"),
    "MetaPhlAn": (
        "proportions",
        """#mpa_v30
clade_name|NCBI_tax_id|S1_profile|S2_profile
k__K|2|400|600
k__K!g__G|2!7|400|600
k__K!g__G!s__A|2!7!8|100|200
k__K!g__G!s__B|2!7!9|300|400""",
    ),
    "BIOM": (
        None,
        """# Constructed from biom file
#OTU ID|S1|S2|taxonomy
A|100.0|200.0|k__K; p__P
B|300.0|400.0|k__K; p__Q""",
    ),
    "mothur": (
        "counts",
        "label|Group|numOtus|A|B\n0.03|S1|2|100|300\n0.03|S2|2|200|400",
    ),
    "PyRadiomics": (
        "other",
        """Image|diagnostics_Image-original_Mean|original_shape_A|original_glcm_B
/scans/S1.nrrd|-4|100|300
/scans/S2.nrrd|-5|200|400""",
    ),
    "cBioPortal": (None, "Hugo_Symbol|Entrez_Gene_Id|S1|S2\nA|7|100|200\nB|8|300|400"),
    "Xena": (None, "sample|TCGA-S1-01|TCGA-S2-01\nA|100|200\nB|300|400"),
    "long": (None, "sample|gene|value\nS1|A|100\nS1|B|300\nS2|A|200\nS2|B|400"),
}
# By name: the path of a sample's file, and its text.
SINGLES = {
    "HTSeq": ("{}.htseq.counts", "A|{}\nB|{}\n__no_feature|9\n__ambiguous|9"),
    "STAR": ("{}_ReadsPerGene.out.tab", "N_unmapped|9|9|9\nA|{}|1|2\nB|{}|3|4"),
    "GDC": (
        "folder of {0}/{0}.rna_seq.tsv",
        """# gene-model: GENCODE v36
gene_id|gene_name|unstranded|stranded_first|stranded_second|tpm_unstranded
N_unmapped||9|9|9|
A|a|{}|1|2|0.5
B|b|{}|3|4|0.5""",
    ),
    "Salmon": (
        "{}/quant.sf",
        "Name|Length|EffectiveLength|TPM|NumReads\nA|9|8|0.5|{}\nB|9|8|0.5|{}",
    ),
    "kallisto": (
        "{}/abundance.tsv",
        "target_id|length|eff_length|est_counts|tpm\nA|9|8|{}|0.5\nB|9|8|{}|0.5",
    ),
    "NanoString": (
        "{}.RCC",
        """<Header>
<Code_Summary>
CodeClass|Name|Accession|Count
Positive|POS_A|x|9
Endogenous|A|x|{}
Endogenous|B|x|{}
</Code_Summary>""",
    ),
    "RSEM": (
        "{}.genes.results",
        """gene_id|transcript_id(s)|length|effective_length|expected_count|TPM|FPKM
A|t1,t2|9|8|{}|1|2
B|t3|9|8|{}|3|4""",
    ),
}
SHEET = "sample,class\nS2,ill\nS1,well\n"


def as_file(text):
    return text.replace("|", "\t").replace("!", "|") + "\n"


def _text(value, gap):
    return gap if value != value else f"{value:.0f}"


def _detected(table, omits):
    return table.dropna(axis=1, how="all") if omits else table


def _by_feature(header, sample, row, gap="", omits=False):
    def write(table):
        lines = ["|".join([header, *map(sample.format, table.index)])]
        for name, values in _detected(table, omits).items():
            lines.append("|".join([row.format(name), *(_text(v, gap) for v in values)]))
        return "\n".join(lines)

    return write


def _by_sample(header, feature, row, gap="", omits=False):
    def write(table):
        table = _detected(table, omits)
        lines = [header.format("|".join(map(feature.format, table.columns)))]
        for name, values in table.iterrows():
            lines.append("|".join([row.format(name), *(_text(v, gap) for v in values)]))
        return "\n".join(lines)

    return write


def _with_row(name, write):
    return lambda table: write(table).replace("\n", f"\n{name}{'|1' * len(table)}\n", 1)


def _below(top, write, end=""):
    """Under a line that may list the table's samples or features."""
    return lambda table: f"{top(table)}\n{write(table)}{end}"


def _long(header, row):
    def write(table):
        cells = table.stack().dropna().items()
        return "\n".join(
            [header, *(row.format(*names, f"{v:.0f}") for names, v in cells)]
        )

    return write


# Each writes any table of samples by features. Some omit what no sample in it has.
WRITERS = {
    "featureCounts": _by_feature(
        "Geneid|Chr|Start|End|Strand|Length", "{}.bam", "{}|1|5|9|+|5", "0"
    ),
    "MaxQuant": _by_feature(
        "Protein IDs|Peptides", "LFQ intensity {}", "{}|3", "0", True
    ),
    "DIA-NN": _by_feature("Protein.Group|Genes", "{}.d", "{}|g", omits=True),
    "DIA-NN long": _long("Run|Protein.Group|PG.MaxLFQ", "{}|{}|{}"),
    "FragPipe": _by_feature(
        "Protein|Protein ID", "{} MaxLFQ Intensity", "{}|a", "0", True
    ),
    "Spectronaut": _by_feature(
        "PG.ProteinGroups", "[1] {}.raw.PG.Quantity", "{}", "Filtered", True
    ),
    "Spectronaut long": _long("R.FileName|PG.ProteinGroups|PG.Quantity", "{}|{}|{}"),
    "Olink long": _long("SampleID|OlinkID|Assay|NPX", "{0}|O{1}|{1}|{2}"),
    "MZmine": _by_feature("id|mz|area", "datafile:{}.mzML:area", "{}|80.1|9"),
    "MetaboLights": _by_feature(
        "database_identifier|metabolite_identification", "{}", "unknown|{}"
    ),
    "MetaboAnalyst": _with_row("Label", _by_feature("Sample", "{}", "{}")),
    "MetaPhlAn": _with_row(
        "k__K", _by_feature("clade_name", "{}", "k__K!s__{}", "0", True)
    ),
    "BIOM": _by_feature("#OTU ID", "{}", "{}", "0", True),
    "mothur": _by_sample("label|Group|numOtus|{}", "{}", "0.03|{}|70", "0", True),
    "PyRadiomics": _by_sample(
        "Image|diagnostics_Image-original_Mean|{}", "original_glcm_{}", "{}|-4"
    ),
    "cBioPortal": _by_feature("Hugo_Symbol|Entrez_Gene_Id", "{}", "{}|7", "NA"),
    "Xena": _by_feature("sample", "TCGA-{}-01", "{}", "NA"),
    "long": _long("sample|gene|value", "{}|{}|{}"),
    "PLINK": _by_sample(
        "FID|IID|PAT|MAT|SEX|PHENOTYPE|{}", "{}_A", "f|{}|0|0|1|-9", "NA"
    ),
    "GenomeStudio": _by_feature("TargetID", "{}.AVG_Signal", "{}"),
    "Illumina": _by_feature("ID_REF|Detection Pval", "{}", "{}|0.01"),
    "ProteomeDiscoverer": _by_feature(
        "Accession|# PSMs", "Abundance: F1: Sample, {}", "{}|3", omits=True
    ),
    "SomaScan": _below(
        lambda table: "^HEADER\n^TABLE_BEGIN\n|||SeqId|" + "|".join(table.columns),
        _by_sample("PlateId|SampleId|SampleType||{}", "", "p|{}|Sample|"),
    ),
    "MS-DIAL": _below(
        lambda table: "||Class" + "|a" * len(table),
        _by_feature(
            "Alignment ID|Average Rt(min)|Metabolite name", "{}", "{0}|1.5|{0}"
        ),
    ),
    "XCMS": _by_feature("name|mzmed|mzmin|rtmin|npeaks", "{}.mzML", "{}|80.1|80|9|0"),
    "Progenesis": _below(
        lambda table: "||Normalised abundance" + "|" * (len(table) - 1),
        _by_feature("Compound|m/z", "{}", "{}|80.1"),
    ),
    "Metabolon": _below(
        lambda table: "|SAMPLE NAME|" + "|".join(table.index),
        _by_feature("BIOCHEMICAL|COMP ID", "", "{}|7"),
    ),
    "Biocrates": _by_sample(
        "Plate Bar Code|Sample Type|Sample Identification|Measurement Time|{}",
        "{}",
        "p|Sample|{}|noon",
        "< LOD",
    ),
    "Nightingale": _by_sample("Sample id|Remnant-C|{}", "{}", "{}|1", "TAG"),
    "mwTab": _below(
        lambda _: "#METABOLOMICS WORKBENCH\nMS_METABOLITE_DATA_START",
        _by_feature("Samples", "{}", "{}"),
        "\nMS_METABOLITE_DATA_END",
    ),
    "Kraken": _with_row(
        "d__K", _by_feature("#Classification", "{}", "d__K!s__{}", "0", True)
    ),
    "Bracken": _by_feature(
        "name|taxonomy_id|taxonomy_lvl", "{}_num", "{}|5|S", "0", True
    ),
    "HUMAnN": _by_feature("# Pathway", "{}_Abundance", "{}", "0", True),
    "QIIME2": _by_sample("index|{}", "d__K;g__{}", "{}", "0", True),
}
