# Times cl_glm() on the default device, or on the one that CLSTATS_DEVICE names.
#
#   Rscript bench/glm.R cleveland FILE   20,000 draws for the Cleveland heart data: first call, warm call and memory
#   Rscript bench/glm.R rstanarm FILE    effective draws a second for the same model, beside rstanarm on two cores
#   Rscript bench/glm.R size [P ...]     10,000 draws for simulated data with 1,000 rows and P coefficients (20)
#   Rscript bench/glm.R costs            the time for one face and for one candidate
#   Rscript bench/glm.R tall [N]         4,000 exact draws for N rows (a million) and 6 coefficients, beside glm()
#   Rscript bench/glm.R hmc N P [D ...]  effective draws a second from D Hamiltonian draws; see glm_numpyro.py
#   Rscript bench/glm.R loo              loo's estimates for two data sets, beside rstanarm's
#
# FILE is the 297 complete cases of the Heart Disease data (doi:10.24432/C52P4X) as CSV: 13 numeric predictors, `num`,
# and `hd` as "Yes" or "No".
library(clstats)
options(cli.progress_show_after = Inf, width = 120)
arguments <- commandArgs(TRUE)

# The CPU time includes that of threads and of child processes.
timed <- function(code) {
  start <- Sys.time()
  before <- proc.time()
  list(
    value = code, seconds = as.numeric(Sys.time() - start, units = "secs"), cpu = sum((proc.time() - before)[-3])
  )
}

# The middle one of several calls.
warm <- function(call, times) {
  runs <- replicate(times, timed(call()), simplify = FALSE)
  runs[[order(vapply(runs, `[[`, 0, "seconds"))[ceiling(times / 2)]]]
}

describe <- function(label, run) {
  fit <- run$value
  cat(sprintf(
    "%-28s %8.3f s  %10.0f faces  %8.2f candidates a draw\n", label, run$seconds, prod(fit$grid), mean(fit$candidates)
  ))
}

# In MB, on Linux.
peak_memory <- function() {
  as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}

read_cleveland <- function(file) {
  data <- read.csv(file)
  data$hd <- data$hd == "Yes"
  data[names(data) != "num"]
}

simulated <- function(rows, columns) {
  x <- matrix(rnorm(rows * (columns - 1)), rows)
  data.frame(x, y = rbinom(rows, 1, plogis(x %*% rnorm(columns - 1, sd = 0.3))))
}

bench_cleveland <- function(file) {
  data <- read_cleveland(file)
  fit <- function(...) cl_glm(hd ~ ., binomial, data, draws = 20000, ...)
  describe("First call", timed(fit()))
  cat("  which compiled", cl_last_run()$compiled, "programs in", cl_last_run()$seconds[["build"]], "s\n")
  describe("Warm call", warm(fit, 5))
  print(cl_last_run()$seconds, digits = 3)
  cat("Peak memory of the process:", round(peak_memory()), "MB\n")
  describe("With three points an axis", timed(fit(points = 3)))
}

bench_rstanarm <- function(file) {
  data <- read_cleveland(file)
  ours <- function() cl_glm(hd ~ ., binomial, data, draws = 20000)
  # Its default prior for the slopes is ours. It takes 20,000 draws too, after its default warm-up.
  centre <- qlogis(mean(data$hd))
  theirs <- function() {
    rstanarm::stan_glm(
      hd ~ ., binomial, data, prior_intercept = rstanarm::normal(centre, 2.5), chains = 2, cores = 2, warmup = 1000,
      iter = 11000, refresh = 0
    )
  }
  # rstanarm forks, so it goes before OpenCL starts.
  runs <- list(rstanarm = warm(theirs, 3), clstats = warm(ours, 3))
  summaries <- lapply(
    list(as.array(runs$rstanarm$value), runs$clstats$value), posterior::summarise_draws, "mean", "sd", "ess_bulk"
  )
  table <- data.frame(
    seconds = vapply(runs, `[[`, 0, "seconds"), cpu_seconds = vapply(runs, `[[`, 0, "cpu"),
    least_ess = vapply(summaries, function(s) min(s$ess_bulk), 0),
    mean_ess = vapply(summaries, function(s) mean(s$ess_bulk), 0)
  )
  table[c("least_a_second", "mean_a_second")] <- table[c("least_ess", "mean_ess")] / table$seconds
  table$mean_a_cpu_second <- table$mean_ess / table$cpu_seconds
  print(table, digits = 3)
  gap <- abs(summaries[[1]]$mean - summaries[[2]]$mean) / summaries[[2]]$sd
  cat("Largest gap between the two posterior means:", signif(max(gap), 2), "standard deviations\n")
}

bench_size <- function(...) {
  for (columns in as.numeric(if (...length() > 0) c(...) else 20)) {
    data <- simulated(1000, columns)
    fit <- function() cl_glm(y ~ ., binomial, data, draws = 10000, method = "exact")
    for (call in c("first", "warm")) {
      tryCatch(
        describe(paste0("p = ", columns, ", ", call), timed(fit())),
        clstats_unsupported = function(refusal) cat(conditionMessage(refusal), "\n")
      )
    }
  }
}

# One draw from a large grid is nearly all faces. Many draws from the same grid add only candidates.
bench_costs <- function() {
  for (rows in c(100, 1000)) {
    data <- simulated(rows, 12)
    cost <- function(draws) {
      fit <- cl_glm(y ~ ., binomial, data, draws = draws, points = 3)
      c(seconds = cl_last_run()$seconds[["run"]], faces = prod(fit$grid), candidates = sum(fit$candidates))
    }
    cost(1)
    few <- cost(1)
    more <- cost(1e5) - few
    face <- few[["seconds"]] / few[["faces"]]
    candidate <- more[["seconds"]] / more[["candidates"]]
    cat(sprintf("n = %4d: %.1f ns a face, %.1f ns a candidate\n", rows, 1e9 * face, 1e9 * candidate))
  }
}

bench_tall <- function(rows = 1e6) {
  data <- simulated(as.numeric(rows), 6)
  fit <- function() cl_glm(y ~ ., binomial, data)
  describe("First call", timed(fit()))
  describe("Warm call", warm(fit, 3))
  print(cl_last_run()$seconds, digits = 3)
  cat("glm():", warm(function() glm(y ~ ., binomial, data), 3)$seconds, "s\n")
}

size_by_chain_means <- function(draws, chains) chains * var(draws) / var(rowMeans(matrix(draws, chains)))

bench_hmc <- function(rows, columns, ...) {
  data <- simulated(as.numeric(rows), as.numeric(columns))
  for (draws in as.numeric(if (...length() > 0) c(...) else 4000)) {
    fit <- function() cl_glm(y ~ ., binomial, data, cl_prior_normal(0, 2.5^2), draws, method = "hmc")
    fit()
    run <- warm(fit, 3)
    chains <- run$value$chains
    squares <- apply(as.matrix(run$value)[, seq_len(min(ncol(data), 20))], 2, function(x) {
      size_by_chain_means((x - mean(x))^2, chains$count)
    })
    cat(sprintf(
      "%6.0f draws, %4d chains, %2d steps: %6.3f s, least effective size %6.0f, %7.0f a second; %7.0f for squares\n",
      draws, chains$count, chains$steps, run$seconds, min(chains$ess), min(chains$ess) / run$seconds,
      median(squares) / run$seconds
    ))
  }
}

bench_loo <- function() {
  models <- list(
    list(switch ~ arsenic + dist + educ, binomial(), rstanarm::wells),
    list(breaks ~ wool + tension, poisson(), warpbreaks)
  )
  for (model in models) {
    fits <- list(clstats = do.call(cl_glm, model), rstanarm = do.call(rstanarm::stan_glm, c(model, refresh = 0)))
    print(sapply(fits, function(fit) {
      estimate <- loo::loo(fit)
      c(estimate$estimates[1:2, "Estimate"], mc_error = loo::mcse_loo(estimate, Inf))
    }))
  }
}

benchmarks <- list(
  cleveland = bench_cleveland, rstanarm = bench_rstanarm, size = bench_size, costs = bench_costs, tall = bench_tall,
  hmc = bench_hmc, loo = bench_loo
)
set.seed(1)
do.call(benchmarks[[match.arg(arguments[1], names(benchmarks))]], as.list(arguments[-1]))
cat("Device:", cl_last_run()$device, "\n")
