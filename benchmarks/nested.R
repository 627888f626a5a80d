# Prints the balanced accuracy of cv.glmnet's elastic net, on log counts per million.
# Arguments: a table of counts, genes by samples; hdlss's table of held-out predictions.
arguments <- commandArgs(trailingOnly = TRUE)
counts <- t(as.matrix(read.delim(arguments[1], row.names = 1)))
X <- log2(1 + 1e6 * counts / rowSums(counts))
folds <- read.csv(arguments[2])
set.seed(0)
recalls <- sapply(split(folds, folds$repeat.), function(rows) {
  y <- factor(rows$label)
  right <- logical(length(y))
  for (test in split(seq_along(y), rows$fold)) {
    net <- glmnet::cv.glmnet(
      X[rows$sample[-test], ], y[-test], family = "binomial", alpha = 0.5, nfolds = 5
    )
    called <- predict(net, X[rows$sample[test], ], s = "lambda.min", type = "class")
    right[test] <- called == y[test]
  }
  mean(tapply(right, y, mean))
})
cat(mean(recalls))
