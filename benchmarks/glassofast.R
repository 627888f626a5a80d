# Prints glassoFast's best time. Arguments: a file of doubles, its order, the penalty.
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(arguments[2])
S <- matrix(readBin(arguments[1], "double", size^2), size)
penalty <- matrix(as.numeric(arguments[3]), size, size)
diag(penalty) <- 0
cat(min(replicate(2, system.time(glassoFast::glassoFast(S, penalty))[["elapsed"]])))
