# The Laplace log-likelihood of a robust regression over a grid of lines, with sapply() and with cl_sapply().
library(clstats)

set.seed(1)
x <- runif(10000, -1, 1)
y <- 2 + 0.5 * x + rt(10000, df = 2)
grid <- as.matrix(expand.grid(intercept = seq(1, 3, length.out = 301), slope = seq(-0.5, 1.5, length.out = 301)))
points <- seq_len(nrow(grid))

log_likelihood <- function(i) -sum(abs(y - grid[i, 1] - grid[i, 2] * x)) - length(y) * log(2)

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
  sprintf("Best fit: intercept %.2f, slope %.2f", best[1], best[2])
))
stopifnot(difference < 1e-9)
