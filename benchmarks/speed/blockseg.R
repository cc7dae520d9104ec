# Usage: NPY path|stability, for a square matrix of doubles.
suppressMessages(library(blockseg))
arguments <- commandArgs(trailingOnly = TRUE)
header <- 16 # doubles: numpy pads this header to 128 bytes
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)[-(1:header)]
y <- matrix(values, sqrt(length(values)), byrow = TRUE)
if (arguments[2] == "path") {
  # It has no limit on steps: 84 variables take 102 of them on the 1000 x 1000 input.
  print(blockSeg(y, max.break = nrow(y), max.var = 84, verbose = FALSE)@Lambda)
} else {
  votes <- stab.blockSeg(y, nsimu = 100, max.break = 20, max.var = 20, random.break = FALSE, verbose = FALSE)
  print(votes@RowBreaks)
}
