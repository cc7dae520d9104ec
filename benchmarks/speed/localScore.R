# Usage: FASTA N. Exact p-values of the N lowest local scores, on ten times the Kyte-Doolittle scale.
library(localScore)
arguments <- commandArgs(trailingOnly = TRUE)
scale <- c(A = 18, R = -45, N = -35, D = -35, C = 25, Q = -35, E = -35, G = -4, H = -32, I = 45,
           L = 38, K = -39, M = 19, F = 28, P = -16, S = -8, T = -7, W = -9, Y = -13, V = 42)
proteins <- strsplit(grep("^>", readLines(arguments[1]), invert = TRUE, value = TRUE), "")
scores <- lapply(proteins, function(protein) as.integer(na.omit(scale[protein])))
law <- as.vector(prop.table(table(factor(unlist(scores), levels = -45:45))))
best <- sapply(scores, function(x) localScoreC(x, suppressWarnings = TRUE)$localScore[["value"]])
for (i in head(order(best), as.integer(arguments[2]))) {
  cat(i, best[i], daudin(best[i], length(scores[[i]]), law, -45, 45), "\n")
}
