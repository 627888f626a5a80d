# Prints limma's moderated t statistics, or coxph's z, for each feature of a table.
# The table's columns are the outcome (one, or time and event), covariates, features.
arguments <- commandArgs(TRUE)
n <- as.integer(arguments[2])
n_covariates <- as.integer(arguments[4])
table <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), n, byrow = TRUE)
n_outcome <- if (arguments[3] == "survival") 2 else 1
covariates <- table[, n_outcome + seq_len(n_covariates), drop = FALSE]
X <- table[, -seq_len(n_outcome + n_covariates)]
if (n_outcome == 1) {
  fit <- limma::lmFit(t(X), cbind(1, table[, 1], covariates))
  cat(format(limma::eBayes(fit)$t[, 2], digits = 12))
} else {
  y <- survival::Surv(table[, 1], table[, 2])
  z <- apply(X, 2, function(x) {
    summary(survival::coxph(y ~ cbind(x, covariates)))$coefficients[1, "z"]
  })
  cat(format(z, digits = 12))
}
