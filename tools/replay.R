# Holds cl_replay() of ten elements against the device's values, for each case of a folder that draws.
#   Rscript tools/replay.R FOLDER [NAME_PATTERN]
# A case is a file whose value is list(X, FUN, args, kind), as for bench/corpus.R. It prints the largest difference of
# each, which is relative, and absolute for values below 1.
argv <- commandArgs(TRUE)
if (length(argv) == 0) stop("Usage: Rscript tools/replay.R FOLDER [NAME_PATTERN]", call. = FALSE)
options(cli.progress_show_after = Inf)

difference <- function(actual, expected) {
  if (!identical(attributes(actual), attributes(expected))) return(Inf)
  actual <- unlist(actual)
  expected <- unlist(expected)
  is_number <- is.finite(expected)
  if (!identical(actual[!is_number], expected[!is_number])) return(Inf)
  max(0, (abs(actual - expected) / pmax(abs(expected), 1))[is_number])
}

check <- function(case) {
  set.seed(1)
  results <- suppressWarnings(do.call(clstats::cl_lapply, c(list(case$X, case$FUN), case$args)))
  elements <- unique(round(seq(1, length(results), length.out = 10)))
  differences <- vapply(elements, function(k) difference(results[[k]], suppressWarnings(clstats::cl_replay(k))), 0)
  sprintf("%.1e, with %d of %d over 1e-9", max(differences), sum(!differences <= 1e-9), length(elements))
}

for (file in list.files(argv[1], c(argv[-1], "\\.R$")[1], full.names = TRUE)) {
  verdict <- tryCatch(error = function(error) sub("\n.*", "", conditionMessage(error)), {
    case <- suppressMessages(source(file, local = new.env(parent = globalenv()))$value)
    if (case$kind == "random") check(case)
  })
  if (!is.null(verdict)) cat(sprintf("%-30s %s\n", basename(file), verdict))
}
