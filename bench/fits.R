# Times a simulation as researchers write it: a data frame, a glm() inside tryCatch(), and a row of its summary.
# Then it times whole fits as results, and `logistic_power` of bench/models.R against the same job written with glm().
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
seconds_of <- function(apply, count, fun = replication, ...) {
  system.time(apply(seq_len(count), fun, ...), gcFirst = FALSE)[["elapsed"]]
}

first <- seconds_of(clstats::cl_sapply, elements)
warm <- median(replicate(5, seconds_of(clstats::cl_sapply, elements)))
in_r <- seconds_of(sapply, slice) * elements / slice
cat(sprintf("%d elements on %s: first call %.1f s, warm %.3f s, sapply %.0f s, %.0fx\n",
            elements, clstats::cl_last_run()$device, first, warm, in_r, in_r / warm))

whole <- function(i) stats::lm(y ~ x, data.frame(x = rnorm(40), y = rnorm(40)))
warm <- min(replicate(3, seconds_of(clstats::cl_lapply, 10 * slice, whole)))
cat(sprintf("Whole fits of lm() as results: %.1fx lapply\n", 10 * seconds_of(lapply, slice, whole) / warm))

with_glm <- function(i, n) {
  x <- cbind(1, rbinom(n, 1, 0.5), matrix(rnorm(3 * n), n))
  y <- rbinom(n, 1, plogis(x %*% c(-0.5, 0.5, 0.3, -0.3, 0))) # nolint: object_usage_linter. The formula reads it.
  summary(glm(y ~ x[, -1], binomial))$coefficients[2, 3]
}
by_hand <- source("bench/models.R")$value$logistic_power()$FUN
warm <- sapply(c(with_glm, by_hand), function(fun) {
  min(replicate(4, seconds_of(clstats::cl_sapply, elements, fun, n = 400)))
})
cat(sprintf("Logistic power: %.3f s with glm(), %.3f s by hand, %.2fx\n", warm[1], warm[2], warm[1] / warm[2]))
