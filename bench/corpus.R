# Times cl_sapply() on a folder of ordinary R functions, each scaled to about a minute of sapply() by repeating its X.
#   Rscript bench/corpus.R FOLDER [NAME_PATTERN] [SECONDS]
# A case is a file whose value is list(X, FUN, args). "First" is the first call, on X as it is.
argv <- commandArgs(TRUE)
if (length(argv) == 0) stop("Usage: Rscript bench/corpus.R FOLDER [NAME_PATTERN] [SECONDS]", call. = FALSE)
files <- list.files(argv[1], if (length(argv) > 1) argv[2] else "^(work|rand)_", full.names = TRUE)
target <- if (length(argv) > 2) as.numeric(argv[3]) else 60

seconds_of <- function(apply, case, x) {
  start <- Sys.time()
  do.call(apply, c(list(x, case$FUN), case$args))
  as.numeric(Sys.time() - start, units = "secs")
}

measure <- function(file) {
  case <- source(file, local = new.env(parent = globalenv()))$value
  first <- seconds_of(clstats::cl_sapply, case, case$X)
  # The first pass also compiles the function to byte code.
  each <- min(replicate(3, seconds_of(sapply, case, case$X))) / length(case$X)
  x <- rep_len(case$X, ceiling(target / each))
  warm <- min(replicate(3, seconds_of(clstats::cl_sapply, case, x)))
  row <- data.frame(case = sub("\\.R$", "", basename(file)), elements = length(x), first = first, warm = warm)
  row$ratio <- each * length(x) / warm
  cat(sprintf("%-26s %9d elements  first %5.2f s  warm %8.1f ms  %7.0fx  %s\n", row$case, row$elements, first,
              1000 * warm, row$ratio, toString(unique(clstats::cl_last_run()$schedule))))
  row
}

invisible(clstats::cl_sapply(1, identity))
results <- do.call(rbind, lapply(files, measure))
cat(sprintf("\nOn %s. First calls: median %.2f s, worst %.2f s. Against sapply(): median %.0fx, least %.0fx.\n",
            clstats::cl_last_run()$device, median(results$first), max(results$first), median(results$ratio),
            min(results$ratio)))
