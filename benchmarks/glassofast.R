# Prints glassoFast's best seconds on the whole matrix, and summed over its components.
# Arguments: a file of doubles that holds S and then the component labels; p; the penalty.
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(arguments[2])
values <- readBin(arguments[1], "double", size^2 + size)
S <- matrix(values[seq_len(size^2)], size)
components <- split(seq_len(size), tail(values, size))

seconds <- function(parts) {
  problems <- lapply(parts, function(members) list(
    S = S[members, members],
    rho = as.numeric(arguments[3]) * (1 - diag(length(members)))
  ))
  min(replicate(3, system.time(
    for (problem in problems) glassoFast::glassoFast(problem$S, problem$rho)
  )[["elapsed"]]))
}
cat(seconds(list(seq_len(size))), seconds(components[lengths(components) > 1]))
