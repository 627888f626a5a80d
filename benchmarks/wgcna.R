# Prints the seconds of WGCNA's blockwiseModules, signed and at power 12, and then each
# feature's module, or -1. Arguments: a file of doubles that holds X by rows; n; p.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
X <- matrix(readBin(arguments[1], "double", n * as.integer(arguments[3])), n, byrow = TRUE)
invisible(capture.output(suppressMessages(library(WGCNA))))
seconds <- system.time(invisible(capture.output(
  found <- blockwiseModules(X, power = 12, networkType = "signed", numericLabels = TRUE)
)))[["elapsed"]]
cat(seconds, found$colors - 1)
