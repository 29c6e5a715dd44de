# The peer for ordination.py. Arguments: a task, a table of counts, the dimension, and a table of variables.
suppressMessages(library(vegan))
given <- commandArgs(trailingOnly = TRUE)
dissimilarities <- vegdist(read.csv(given[2], row.names = 1))
dim <- as.integer(given[3])
set.seed(1)
clock <- function(work) system.time(work)[["elapsed"]]
best_of_100 <- function() metaMDS(dissimilarities, k = dim, try = 100, trymax = 100, trace = 0)

if (given[1] == "restarts") {
  stress <- best_of_100()$stress
  cat(stress, median(replicate(3, clock(best_of_100()))))
} else if (given[1] == "envfit") {
  fitted <- envfit(best_of_100(), read.csv(given[4], row.names = 1, stringsAsFactors = TRUE),
                   choices = seq_len(dim), permutations = 0)
  r2 <- c(fitted$vectors$r, fitted$factors$r)
  cat(rbind(names(r2), r2))
} else if (given[1] == "version") {
  cat(format(packageVersion("vegan")))
} else {
  # metaMDS makes one start from principal coordinates, and then at least 20 at random.
  seconds <- clock(fit <- if (given[1] == "pcoa") {
    monoMDS(dissimilarities, cmdscale(dissimilarities, dim), k = dim)
  } else {
    monoMDS(dissimilarities, k = dim)
  })
  cat(fit$stress, seconds)
}
