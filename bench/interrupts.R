# Interrupts each workload as Ctrl-C does, and times from then until a next call has answered.
#
#   Rscript bench/interrupts.R [SET or WORKLOAD...]
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "sets.R"))
options(cli.progress_show_after = Inf)
delay <- 0.2
next_call <- function() clstats::cl_sapply(1:2, sqrt)
invisible(next_call())

for (name in chosen_workloads(commandArgs(TRUE))) {
  workload <- make_workload(name)
  apply_with(clstats::cl_sapply, workload)
  gc()
  run <- timed({
    system(sprintf("(sleep %g; kill -INT %d)", delay, Sys.getpid()), wait = FALSE)
    tryCatch(repeat apply_with(clstats::cl_sapply, workload), interrupt = identity)
    next_call()
  })
  stopifnot(identical(run$value, sqrt(1:2)))
  cat(sprintf("%-20s %4.0f ms\n", name, 1000 * (run$seconds - delay)))
}
