# Prints each test row's prediction under glmnet's ridge, its elastic net, ranger and,
# for a continuous outcome, partial least squares. For survival they are risks.
# Arguments: a file of doubles that holds X by rows, training rows first, and then the
# training outcome's columns; n; p; the number of training rows; "cox" or "gaussian".
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
train <- seq_len(as.integer(arguments[4]))
family <- arguments[5]
values <- readBin(arguments[1], "double", n * (p + 2))
X <- matrix(values[seq_len(n * p)], n, byrow = TRUE, dimnames = list(NULL, seq_len(p)))
y <- drop(matrix(values[-seq_len(n * p)], length(train)))
# glmnet refuses a time of zero. Only the order of the times matters.
if (family == "cox") y <- survival::Surv(rank(y[, 1]), y[, 2])
# Its usual path of penalties ends too early for a precise outcome, as in spectra.
least <- if (family == "gaussian") 1e-4 else 0.01
set.seed(0)
for (alpha in c(0, 0.5)) {
  net <- suppressWarnings(glmnet::cv.glmnet(
    X[train, ], y, family = family, alpha = alpha, nfolds = 5, nlambda = 30,
    lambda.min.ratio = least
  ))
  cat(predict(net, X[-train, ], s = "lambda.min"), "")
}
forest <- ranger::ranger(
  x = X[train, ], y = y, num.trees = 300, num.threads = 1, verbose = FALSE
)
found <- predict(forest, X[-train, ], num.threads = 1, verbose = FALSE)
cat(if (family == "cox") rowSums(found$chf) else found$predictions, "")
if (family == "gaussian") {
  seen <- X[train, ]
  fit <- pls::plsr(y ~ seen, ncomp = 20, validation = "CV", segments = 5)
  best <- which.min(fit$validation$PRESS)
  cat(predict(fit, X[-train, ], ncomp = best))
}
