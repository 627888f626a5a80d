# Writes the objects in this folder. The values are made up.
suppressMessages({
  library(edgeR)
  library(SummarizedExperiment)
})
counts <- matrix(10L * (1:48), 8, 6, dimnames = list(paste0("gene", 1:8), paste0("S", 1:6)))
samples <- data.frame(
  state = factor(rep(c("well", "ill"), 3), c("well", "ill")),
  age = c(50, 61.5, NA, 40, 33, 70),
  seen = as.Date("2020-01-01") + 0:5,
  site = c("Köln", NA, "b", "b", "c", "c"),
  smokes = c(TRUE, FALSE, NA, TRUE, TRUE, FALSE),
  row.names = colnames(counts)
)
genes <- data.frame(symbol = LETTERS[1:8], row.names = rownames(counts))
saveRDS(counts, "matrix.rds")
saveRDS(Matrix::Matrix(counts, sparse = TRUE), "sparse.rds", compress = "xz")
saveRDS(replace(counts, 2, NA), "missing.rds", compress = FALSE)
saveRDS(data.frame(t(counts), state = samples$state), "frame.rds")
saveRDS(samples, "samples.rds")
saveRDS(DGEList(counts, samples = samples, genes = genes), "dgelist.rds")
saveRDS(
  Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(samples), Biobase::AnnotatedDataFrame(genes)),
  "expressionset.rds"
)
assays <- list(counts = counts, logs = log2(counts))
saveRDS(SummarizedExperiment(assays, rowData = genes, colData = samples), "summarized.rds")
ranges <- GRanges("chr1", IRanges(1:8, width = 5), symbol = genes$symbol)
saveRDS(SummarizedExperiment(assays, rowRanges = ranges, colData = samples), "ranged.rds")
saveRDS(
  phyloseq::phyloseq(
    phyloseq::otu_table(t(counts), taxa_are_rows = FALSE),
    phyloseq::sample_data(samples), phyloseq::tax_table(as.matrix(genes))
  ),
  "phyloseq.rds"
)
helper <- function(x) stop("This must never run.")
save(counts, samples, helper, file = "workspace.RData")
saveRDS(helper, "function.rds")
