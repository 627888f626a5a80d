# Prints each test row's class probabilities under glmnet's elastic net, then under
# ranger. Arguments: a file of doubles that holds X by rows and then the classes, with
# -1 for a test row; n; p. Both peers count the classes equally.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", n * p + n)
X <- matrix(values[seq_len(n * p)], n, byrow = TRUE, dimnames = list(NULL, seq_len(p)))
train <- tail(values, n) >= 0
y <- factor(tail(values, n)[train])
weights <- as.numeric(1 / table(y)[y])
set.seed(0)
folds <- integer(length(y))
folds[order(y, runif(length(y)))] <- rep_len(1:5, length(y))
two <- nlevels(y) == 2
net <- suppressWarnings(glmnet::cv.glmnet(
  X[train, ], y, weights = weights, foldid = folds, alpha = 0.5,
  family = if (two) "binomial" else "multinomial"
))
found <- drop(predict(net, X[!train, ], s = "lambda.min", type = "response"))
cat(t(if (two) cbind(1 - found, found) else found), "")
forest <- ranger::ranger(
  x = X[train, ], y = y, case.weights = weights, probability = TRUE, num.threads = 1
)
cat(t(predict(forest, X[!train, ])$predictions))
