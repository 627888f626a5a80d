# Prints the best seconds of cv.glmnet's elastic net, with five inner folds.
# Arguments: a file of doubles that holds X by rows and then the classes; n; p.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", n * p + n)
X <- matrix(values[seq_len(n * p)], n, byrow = TRUE)
y <- factor(tail(values, n))
family <- if (nlevels(y) == 2) "binomial" else "multinomial"
set.seed(0)
cat(min(replicate(3, system.time(suppressWarnings(
  glmnet::cv.glmnet(X, y, family = family, alpha = 0.5, nfolds = 5)
))[["elapsed"]])))
