# Holds the chosen device against base R: on jobs that press on each limit that it declares, and on every schedule.
library(clstats)
options(cli.progress_show_after = Inf)
source("tests/testthat/helper-compare.R")
source("tests/testthat/helper-programs.R")

compare <- function(X, FUN, ...) {
  problems <- tryCatch(
    differences(cl_sapply(X, FUN, ...), sapply(X, FUN, ...), 1e-9), # nolint: object_usage_linter.
    error = conditionMessage
  )
  c(problems, if (cl_last_run()$device == "host") "it ran on the host")
}

set.seed(1)
wide <- as.data.frame(matrix(rnorm(300 * 201), 300, dimnames = list(NULL, c("y", paste0("x", 1:200)))))
square <- matrix(rnorm(100^2), 100)
long <- runif(3e5)
tall <- data.frame(x = rnorm(9000))
tall$y <- rpois(9000, exp(tall$x / 2))

# Intel's CPU runtime mixes up the work-items here, unless it is told not to vectorise them.
either <- function(i, k) {
  a <- c(7, i, 2 * i, 3 * i)
  b <- c(1, 0, 0, 1, i^2, -i)
  if (k > 2L) a[k %% 4L + 1L] else b[k %% 6L + 1L]
}

# So many observations give each face of the envelope a work-group.
tall_fit <- function(device) withr::with_seed(1, coef(cl_glm(y ~ x, poisson, tall, draws = 200, .device = device)))

# The means of so many draws are within a few hundredths of a standard deviation.
check_chains <- function() {
  draws <- function(...) withr::with_seed(1, as.matrix(cl_glm(am ~ wt + hp, binomial, mtcars, draws = 20000, ...)))
  exact <- draws(method = "exact", .device = "host")
  gaps <- abs(colMeans(draws(method = "hmc")) - colMeans(exact)) / apply(exact, 2, sd)
  if (!isTRUE(all(gaps < 0.1))) paste("the means are off by", toString(signif(gaps, 2)))
}

problems <- unlist(c(
  list(
    many_columns = compare(1:3, function(i) coef(lm(y ~ ., wide[-i, ]))),
    draft = compare(1:3, function(i) coef(glm(am ~ wt, binomial, mtcars[-i, ]))),
    large_product = compare(1:100, function(j) square %*% square[, j]),
    long_sort = compare(1:2, function(i) sort(long * i)[c(1, 1e5, 3e5)]),
    results_beyond_a_buffer = compare(1:60, function(i) long * i),
    two_short_vectors = withr::with_options(list(clstats.schedule = "item"), compare(1:6 + 0, either, k = 3L)),
    tall_glm = differences(tall_fit(NULL), tall_fit("host"), 1e-6),
    chains = check_chains()
  ),
  lapply(schedule_programs(), check_program, ways_on_this_device())
))
writeLines(paste0(names(problems), ": ", problems, recycle0 = TRUE))
cat(length(problems), "problems on", cl_last_run()$device, "\n")
quit(status = length(problems) > 0)
