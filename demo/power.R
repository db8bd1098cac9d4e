# The power of a logistic regression in a trial of two arms, with sapply() and with cl_sapply().
library(clstats)

trial <- function(i, n = 200) {
  d <- data.frame(treated = rep(0:1, n / 2), age = rnorm(n, 60, 10))
  d$event <- rbinom(n, 1, plogis(-1 + log(2) * d$treated + 0.03 * (d$age - 60)))
  fit <- glm(event ~ treated + age, binomial, d)
  summary(fit)$coefficients["treated", "Pr(>|z|)"]
}

set.seed(1)
trials <- seq_len(5000)
base_time <- system.time(expected <- mean(sapply(trials, trial) < 0.05))[["elapsed"]]
first_time <- system.time(cl_sapply(trials, trial))[["elapsed"]]
# A CPU builds a faster kernel once the calls have run long enough.
warm_time <- min(replicate(5, system.time(cl_sapply(trials, trial))[["elapsed"]]))
actual <- mean(cl_sapply(trials, trial) < 0.05)
error <- sqrt(expected * (1 - expected) / length(trials))

writeLines(c(
  sprintf("%d simulated trials, each with a glm(), on %s", length(trials), cl_last_run()$device),
  sprintf("sapply()     %7.3f s, power %.3f", base_time, expected),
  sprintf("cl_sapply()  %7.3f s, power %.3f (its first call took %.3f s)", warm_time, actual, first_time),
  sprintf("Each has its own draws, and a standard error of %.3f", error)
))
stopifnot(abs(actual - expected) < 6 * error)
