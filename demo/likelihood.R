# The log-likelihood of a Cauchy sample over a grid of locations and scales, with sapply() and with cl_sapply().
library(clstats)

set.seed(1)
y <- rcauchy(5000, location = 2, scale = 0.5)
grid <- as.matrix(expand.grid(location = seq(1, 3, length.out = 201), scale = seq(0.1, 1.1, length.out = 201)))
points <- seq_len(nrow(grid))

log_likelihood <- function(i) sum(dcauchy(y, grid[i, 1], grid[i, 2], log = TRUE))

base_time <- system.time(expected <- sapply(points, log_likelihood))[["elapsed"]]
first_time <- system.time(cl_sapply(points, log_likelihood))[["elapsed"]]
warm_time <- system.time(actual <- cl_sapply(points, log_likelihood))[["elapsed"]]
difference <- max(abs(actual / expected - 1))
best <- grid[which.max(actual), ]

writeLines(c(
  sprintf("%d log-likelihoods of %d points, on %s", length(points), length(y), cl_last_run()$device),
  sprintf("sapply()     %7.3f s", base_time),
  sprintf("cl_sapply()  %7.3f s (its first call took %.3f s)", warm_time, first_time),
  sprintf("Largest relative difference: %.1e", difference),
  sprintf("Best fit: location %.2f, scale %.2f", best[1], best[2])
))
stopifnot(difference < 1e-9)
