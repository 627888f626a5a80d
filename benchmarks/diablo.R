# Prints each test row's class under mixOmics' DIABLO: 50 features of each assay on each
# of two components or more, a design of 0.1, and the weighted vote by centroids.
# Arguments: a file of doubles that holds X by rows, the classes with -1 for a test row,
# and each column's assay; n; p.
options(rgl.useNULL = TRUE)
suppressMessages(library(dplyr)) # Its vote needs this attached.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", n * p + n + p)
X <- matrix(values[seq_len(n * p)], n, byrow = TRUE)
dimnames(X) <- list(paste0("s", seq_len(n)), paste0("f", seq_len(p)))
y <- values[n * p + seq_len(n)]
train <- y >= 0
varies <- apply(X[train, ], 2, sd) > 0
columns <- split(which(varies), paste0("assay", tail(values, p))[varies])
part <- function(rows) lapply(columns, function(own) X[rows, own, drop = FALSE])
depth <- max(2, length(unique(y[train])) - 1)
fit <- suppressMessages(mixOmics::block.splsda(
  part(train), factor(y[train]), ncomp = depth, design = 0.1 * (1 - diag(length(columns))),
  keepX = lapply(columns, function(own) rep(min(50, length(own)), depth))
))
calls <- predict(fit, part(!train), dist = "centroids.dist")$WeightedVote$centroids.dist
cat(ifelse(is.na(calls[, depth]), 0, calls[, depth]))
