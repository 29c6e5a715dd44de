# The peer for groups.py. Arguments: a task, a table of counts, and a table whose first variable has the groups.
suppressMessages(library(vegan))
given <- commandArgs(trailingOnly = TRUE)
set.seed(1)

if (given[1] == "export") {
  # One of vegan's own tables, and its sites' variables.
  data(list = c(given[2], paste0(given[2], ".env")))
  write.csv(get(given[2]), given[3])
  write.csv(get(paste0(given[2], ".env")), given[4])
} else {
  dissimilarities <- vegdist(read.csv(given[2], row.names = 1))
  groups <- factor(read.csv(given[3], row.names = 1)[[1]])
  first <- system.time(centres <- adonis2(dissimilarities ~ groups, permutations = 999))
  second <- system.time(spreads <- permutest(betadisper(dissimilarities, groups), permutations = 999))
  figures <- c(centres$F[1], centres$R2[1], spreads$tab$F[1], first[["elapsed"]], second[["elapsed"]])
  cat(format(figures, digits = 12), format(packageVersion("vegan")))
}
