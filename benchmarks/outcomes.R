# Prints the seconds of cv.glmnet's ridge and elastic net, with five inner folds.
# Arguments: a file of doubles that holds X by rows and then the outcome's columns; n; p;
# the family, "cox" or "gaussian".
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", n * (p + 2))
X <- matrix(values[seq_len(n * p)], n, byrow = TRUE)
y <- drop(matrix(values[-seq_len(n * p)], n))
if (arguments[4] == "cox") y <- survival::Surv(y[, 1], y[, 2])
set.seed(0)
cat(sapply(c(0, 0.5), function(alpha) {
  min(replicate(2, system.time(suppressWarnings(glmnet::cv.glmnet(
    X, y, family = arguments[4], alpha = alpha, nfolds = 5, nlambda = 30
  )))[["elapsed"]]))
}))
