# Checks the cost model: times each workload in every way that the model thinks within reach, beside its estimates.
#
#   Rscript bench/cost_model.R [--build] [SET or WORKLOAD...]
#
# With --build it only fills the kernel cache, which several processes can do at once.
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "sets.R"))
options(cli.progress_show_after = Inf)
arguments <- commandArgs(TRUE)
repeats <- if ("--build" %in% arguments) 0 else 2

schedules <- rbind(data.frame(schedule = "item", lanes = NA),
                   data.frame(schedule = "group", lanes = c(32, 128, 256, 512)))
grid <- merge(schedules, data.frame(arena = c("global", "local"), staging = "tuned"))
ways <- c(list(list()), lapply(split(grid, seq_len(nrow(grid))), function(way) Filter(Negate(is.na), way)),
          list(list(staging = "tuned"), list(staging = "spread")))

in_way <- function(way, expr) {
  old <- options(setNames(as.list(way), sprintf("clstats.%s", names(way))))
  on.exit(options(old))
  expr
}

for (name in chosen_workloads(setdiff(arguments, "--build"))) {
  workload <- make_workload(name)
  plans <- lapply(ways, function(way) in_way(way, apply_with(clstats::cl_explain, workload)))
  estimates <- vapply(plans, `[[`, 0, "estimate")
  schedules <- lapply(plans, function(plan) vapply(plan$stages, `[[`, "", "schedule"))
  for (k in which(!duplicated(schedules) & estimates < min(8 * estimates[1], estimates[1] + 0.3))) {
    seconds <- replicate(1 + repeats, {
      in_way(ways[[k]], apply_with(clstats::cl_sapply, workload))
      clstats::cl_last_run()$seconds
    })
    way <- if (k == 1) paste("chosen:", schedules[[k]][length(schedules[[k]])]) else toString(ways[[k]])
    cat(sprintf("%-20s %8.2f ms, estimate %8.2f, build %4.1f s, %2d stages, %s\n", name, 1000 * min(seconds["run", ]),
                1000 * estimates[k], seconds["build", 1], length(schedules[[k]]), way))
  }
}
