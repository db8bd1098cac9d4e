# Times a simulation as researchers write it: a data frame, a glm() inside tryCatch(), and a row of its summary.
# sapply() is timed on a slice and scaled. Set CLSTATS_CACHE_DIR to an empty folder to time the first call.
#
# Usage: Rscript bench/fits.R [ELEMENTS]

replication <- function(i, n = 60) {
  trial <- data.frame(treated = rbinom(n, 1, 0.3), age = rnorm(n))
  trial$event <- rbinom(n, 1, plogis(trial$treated + trial$age / 2 - 2))
  fit <- tryCatch(glm(event ~ treated + age, binomial, trial), warning = function(w) NULL)
  if (is.null(fit)) c(NA, NA) else summary(fit)$coefficients["treated", 1:2]
}

elements <- as.integer(c(commandArgs(TRUE), 1e5)[[1]])
slice <- min(elements, 1000)
seconds_of <- function(apply, n) system.time(apply(seq_len(n), replication))[["elapsed"]]

first <- seconds_of(clstats::cl_sapply, elements)
warm <- median(replicate(5, seconds_of(clstats::cl_sapply, elements)))
in_r <- seconds_of(sapply, slice) * elements / slice
cat(sprintf("%d elements on %s: first call %.1f s, warm %.3f s, sapply %.0f s, %.0fx\n",
            elements, clstats::cl_last_run()$device, first, warm, in_r, in_r / warm))
