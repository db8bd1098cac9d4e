with_schedule <- function(schedule, code) {
  withr::with_options(list(clstats.schedule = schedule), withr::with_seed(1, code))
}

skip_without_cpu <- function() {
  skip_without_device()
  cl_sapply(1:2, identity)
  devices <- cl_devices()
  platform <- devices$platform[match(cl_last_run()$device, devices$name)]
  skip_if_not(grepl("Portable", platform), "The device is not PoCL's")
}

test_that("lanes that part ways give R's answers, and the first failure", {
  skip_without_device()
  programs <- divergent_programs()
  for (name in names(programs)) {
    ways <- ways_in_lanes()[switch(name, failure = 1:2, inner_jumps = 2, 1)]
    expect_null(check_program(programs[[name]], ways))
    if (name != "failure") expect_match(cl_last_run()$schedule, "vectors of", all = FALSE)
  }
  source <- with_schedule("vector", plan_of(1:2, programs$inner_jumps$FUN))[[1]]$source
  expect_match(source, "staying.*at_next")
})

test_that("every width of vector gives R's answers, and the same draws", {
  skip_without_cpu()
  withr::local_options(clstats.staging = "plain")
  x <- withr::with_seed(1, rnorm(141))
  program <- function(i) {
    z <- x[seq_len(100 + i)] * i
    c(sum(cumsum(z) * cumprod(1 + z / 99)), max(floor(z)), sum(order(z) * z), median(z), sum(z[z > 1]^1.5))
  }
  draws <- function(i) sum(rnorm(37) > runif(37)) + sum(sample(50 + i) * seq_len(50 + i))
  drawn <- with_schedule("item", cl_sapply(1:19, draws))
  for (width in c(4, 8, 16)) {
    withr::local_options(clstats.lanes = width)
    with_schedule("vector", expect_like_sapply(1:19, program))
    expect_match(cl_last_run()$schedule, paste("with vectors of", width))
    expect_identical(with_schedule("vector", cl_sapply(1:19, draws)), drawn)
    expect_null(check_program(divergent_programs()[[1]], ways_in_lanes()[1]))
    expect_match(cl_last_run()$schedule, paste("in vectors of", width))
  }
})

test_that("the width suits the device's registers, and the function's", {
  skip_without_cpu()
  skip_if_not(file.exists("/proc/cpuinfo"))
  has <- function(flag) any(grepl(flag, readLines("/proc/cpuinfo")))
  skip_if_not(has(" avx2"))
  width_of <- function(f) as.numeric(gsub("\\D", "", tail(cl_explain(1:1e5, f)$stages, 1)[[1]]$schedule))
  expect_identical(width_of(function(i) sum(exp(rnorm(5000)))), if (has(" avx512f")) 16 else 8)
  expect_identical(width_of(function(i) lm.fit(matrix(rnorm(1e4), 1e3), rnorm(1e3))$coefficients), 8)
})

test_that("cores that take runs of tasks as they come miss none, and find the lowest failure", {
  skip_without_device()
  uneven <- function(i, bad) if (i %in% bad) stop("no") else sum(sqrt(seq_len(i %% 97)))
  for (schedule in c("vector", "gang")) {
    with_schedule(schedule, {
      expect_match(tail(plan_of(1:9, uneven, c(0, -1)), 1)[[1]]$source, "FOR_EACH_RUN")
      for (n in c(2, 17, 1031)) expect_like_sapply(seq_len(n), uneven, bad = c(0, -1))
      expect_identical(tryCatch(cl_sapply(1:1031, uneven, c(1030, 611:900)), error = function(e) e$element), 611L)
    })
  }
})

test_that("a gang takes what it can, and leaves routines to the vector schedule", {
  for (program in divergent_programs()) {
    expect_match(with_schedule("gang", plan_of(program$X, program$FUN))[[1]]$schedule, "a lane per task")
  }
  expect_match(with_schedule("gang", plan_of(1:9, function(i) median(runif(99))))[[1]]$schedule, "with vectors")
})

test_that("the cost model gives recurrences a gang, and long vectors to vector loops", {
  skip_without_cpu()
  m <- matrix(0, 2000, 500)
  chain <- function(u, n) {
    for (k in seq_len(n)) u <- u * (1 - u) * 3.7
    u
  }
  schedule_of <- function(...) cl_explain(...)$stages[[1]]$schedule
  expect_match(schedule_of(1:1e5 / 2e5, chain, n = 1000), "a lane per task")
  expect_match(schedule_of(1:100 / 200, chain, n = 1e9), "with pauses")
  expect_match(schedule_of(rep(1:500, 100), function(j) sum(abs(m[, j]))), "with vectors")
})

test_that("on a CPU, elements that fill the cores stay in one stage", {
  skip_without_cpu()
  skip_if_not_installed("survival")
  fit <- function(i) coef(survival::coxph(survival::Surv(rexp(120), runif(120) < 0.7) ~ rnorm(120) + rnorm(120, 1)))
  expect_lte(length(cl_explain(1:4000, fit)$stages), 2)
})

test_that("of two loops, the one that reads neighbouring values is vectorised", {
  m <- matrix(0, 300, 300)
  source_of <- function(f) with_schedule("vector", tail(plan_of(1:1e5, f), 1))[[1]]$source
  expect_no_match(source_of(function(i) max(colSums(abs(m - i)))), "gather")
  expect_no_match(source_of(function(i) max(rowSums(abs(m - i)))), "gather")
})

test_that("vector generators make the scalar generators' draws", {
  skip_without_device()
  withr::local_options(clstats.staging = "plain")
  # Ordinary parameters, those at which the method changes, and those that only the scalar code takes.
  a <- c(0, 0.3, 1, 1.5, 2, 7, 9.99, 10, 40, 1e4, 1e9, Inf, -1, NA)
  p <- c(0, 1e-3, 0.2, 0.5, 0.7, 0.999, 1, 2, NA)
  draws <- function(i, n) {
    c(rnorm(n, i, a), runif(n, -a, i), sample(n, replace = TRUE), rexp(n, a), rlogis(n, i, a), rgamma(n, a, i),
      rchisq(n, a), rt(n, a), rbeta(n, a, 3), rpois(n, a), rbinom(n, ceiling(a), p), rcauchy(n), sample(n),
      rf(n, a, 1.5), rgeom(n, p), rnbinom(n, a, p), rnbinom(n, a, mu = i - 1), rbeta(n, 0.2, a),
      sample(1e5, 500), rlnorm(n, 0, p), rweibull(n, a, 2))
  }
  by <- function(schedule) with_schedule(schedule, suppressWarnings(cl_sapply(1:9, draws, n = 1003)))
  expected <- by("item")
  actual <- by("vector")
  exact <- seq_len(18 * 1003 + 500)
  expect_identical(actual[exact, ], expected[exact, ])
  expect_length(differences(actual[-exact, ], expected[-exact, ], 1e-15), 0) # these end in an exp()
  expect_match(with_schedule("vector", plan_of(1:3, draws, n = 99))[[1]]$source, "draw_normalN.*rgammaN.*rbinomN")

  # Each of these has proposals by the thousand near the edge of acceptance.
  counts <- function(i) c(rpois(5e4, 10 * 3^(i - 1)), rbinom(5e4, 20 * i^4, 0.5 / i))
  expect_identical(with_schedule("vector", cl_sapply(1:9, counts)), with_schedule("item", cl_sapply(1:9, counts)))

  chain <- function(i) {
    x <- 0
    while (x < 5) x <- x + if (runif(1) < 0.5) sum(rnorm(3, 0.2)) else rpois(1, i) / 9 + sample(2, 1)
    x
  }
  expect_identical(with_schedule("gang", cl_sapply(1:21, chain)), with_schedule("item", cl_sapply(1:21, chain)))
})

test_that("vector forms of functions agree with R, at their edges too", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector")
  x <- c(0, 0.5, -0.5, 1, -1, 2.5, 4, -38, 2^60, -1e300, 1e-310, Inf, -Inf, NA, NaN)
  x <- c(withr::with_seed(1, rnorm(90, sd = 9)), x)
  p <- c(1:99 / 100, 0, 1, 1e-5, 1 - 1e-9, 1e-300, 2, NA)
  functions <- function(s) {
    scale <- if (is.na(s)) 3 else s # NA times NaN may be either
    c(pnorm(x, 1, s), pnorm(x, 0, s, FALSE, TRUE), qnorm(p, 1, s), qnorm(p, 0, s, FALSE), lgamma(abs(x) * scale))
  }
  expect_match(plan_of(1:3, functions)[[1]]$source, "pnormN.*qnormN.*lgammafnN")
  expect_like_sapply(c(1, 2, 0, -1, NA), functions, tolerance = 1e-12)

  expect_match(plan_of(1:3, function(y) x^y)[[1]]$source, "pow_of_N")
  expect_like_sapply(c(0.5, 2, 3), function(y) x^y, tolerance = .Machine$double.eps)

  whole <- c(-50:50, .Machine$integer.max, -.Machine$integer.max, NA)
  small <- x[abs(x) < 1e9 | !is.finite(x)]
  rounded <- function(k) c(floor(x * k), ceiling(x * k), trunc(x * k), whole %/% k, whole %% k, small %% (k / 4 + 2))
  expect_like_sapply(c(1L, 7L, -3L, 0L), rounded, tolerance = 0)
})

test_that("vector forms of the saddle-point densities and tails agree with the scalar forms", {
  skip_without_device()
  withr::local_options(clstats.staging = "plain")
  k <- c(0:40, 99, 1e3, 1e6, -1, 0.5, Inf, NA)
  x <- c(1:50 / 7, 11:40, 1e-8, 300, 5e3, 1e6 + 1:3 * 700, 0, -1, Inf, NA)
  # Flags that are known only while running keep the fast paths away.
  functions <- function(a, lower, log) {
    c(dpois(k, a, log), dbinom(k, 40, 1 / a, log), dbinom(k, k + 1, 1 / a, log), dnbinom(k, a, 0.3, log = log),
      dnbinom(k, a, mu = 7, log = log), dgamma(x, a, 3, log = log), pgamma(x, a, 1, lower.tail = lower, log.p = log),
      pchisq(x, a, lower.tail = lower, log.p = log), pt(x - 3, a, lower.tail = lower, log.p = log))
  }
  cases <- expand.grid(a = c(0.2, 0.5, 1, 2.5, 11.9, 12, 30, 1e6, 0, Inf, NA), lower = 0:1, log = 0:1)
  program <- function(i) functions(cases$a[[i]], cases$lower[[i]] == 1, cases$log[[i]] == 1)
  expect_match(with_schedule("vector", plan_of(1:44, program))[[1]]$source, "dpoisN.*dnbinom_muN.*pgammaN.*ptN")
  by <- function(schedule) with_schedule(schedule, suppressWarnings(cl_sapply(1:44, program)))
  expect_length(differences(by("vector"), by("item"), 1e-12), 0)

  source <- with_schedule("vector", plan_of(1:1e5, function(i) sum(dbinom(x > 3, 1, plogis(x / i), TRUE))))
  expect_no_match(tail(source, 1)[[1]]$source, "dbinomN") # a fast path leaves it only the edges
})

test_that("the vector log1p() is within two units in the last place", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector", clstats.staging = "plain")
  x <- withr::with_seed(1, c(runif(3000, -1, 2), 2^runif(1000, -1074, 1023), -2^runif(1000, -80, 0)))
  x <- c(x, 0, -1, -2, .Machine$double.xmax, Inf, -Inf, NA, NaN)
  expect_match(plan_of(1:2, function(i) log1p(x / i))[[1]]$source, "log1pN")
  expect_like_sapply(1:2, function(i) log1p(x / i), tolerance = 2 * .Machine$double.eps)
})

test_that("the vector exp() is within a unit in the last place, to both ends of its range", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector", clstats.staging = "plain")
  x <- c(withr::with_seed(1, runif(4000, -708, 709)), seq(-1, 1, 1 / 64))
  x <- c(709.78, 709.79, -746, -1e300, Inf, -Inf, NA, NaN, x)
  expect_match(plan_of(1:2, function(i) exp(x / i))[[1]]$source, "expN")
  expect_like_sapply(1:2, function(i) exp(x / i), tolerance = .Machine$double.eps)
  tiny <- seq(-746, -708, length.out = 200)
  expect_lte(max(abs(cl_sapply(0:1, function(i) exp(tiny - i)) - sapply(0:1, function(i) exp(tiny - i)))), 2^-1073)
})

test_that("scans across lanes keep missing values, and products keep their order", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector")
  x <- c(sqrt(1:30), -1, 1:9, NA, 2)
  factors <- c(1e-200, 1e200, 1e200, 1e-200, 0, 1e300, 1e300, 1:12)
  expect_like_sapply(1:3, function(i) c(cumsum(x * i), cummax(x - i), cumprod(factors * i), cumsum(x > i)))
})

test_that("a lone work-item's sorts and selections are exact on any spread of keys", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector")
  n <- 3001
  keys <- withr::with_seed(1, cbind(
    rnorm(n), rcauchy(n)^3, sample(3, n, TRUE), 2^runif(n, -1070, 1020) * sample(c(-1, 1), n, TRUE), n:1, 0,
    1 + sample(n) * 2^-52, sample(c(0, -0, Inf, -Inf, 1e308, -1e308), n, TRUE), c(rep(5, n - 1), 1), runif(n) * 1e-320
  ))
  sorted <- function(j, keys, k) order(keys[, j])[seq_len(k)]
  with_missing <- replace(keys, seq(1, length(keys), 7), c(NA, NaN))
  expect_match(plan_of(1:3, sorted, keys, 9)[[1]]$source, "array_order_in_vectors")
  for (k in c(9, 500, n)) {
    expect_identical(cl_sapply(1:10, sorted, with_missing, k), sapply(1:10, sorted, with_missing, k))
  }
  ranked <- function(j) c(quantile(keys[, j], c(0, 0.1, 1), names = FALSE, type = 1), median(keys[-1, j]))
  expect_like_sapply(1:10, ranked, tolerance = 0)
})

test_that("a lone work-item's blocked factorisations agree with LAPACK's", {
  skip_without_device()
  withr::local_options(clstats.schedule = "vector", clstats.staging = "tuned")
  m <- withr::with_seed(1, matrix(rnorm(150 * 131), 150))
  factors <- function(i) {
    a <- crossprod(m * i) + diag(131)
    u <- chol(a)
    c(u, solve(a, t(m[1:11, ])), backsolve(u, a[, 1:9]))
  }
  expect_match(tail(plan_of(1:2, factors), 1)[[1]]$source, "matrix_cholesky\\(ONE_LANE.*matrix_lu\\(ONE_LANE")
  expect_equal(cl_sapply(1:2, factors), sapply(1:2, factors), tolerance = 1e-11)
})

test_that("on a CPU, a narrow product with many cells is blocked", {
  skip_without_cpu()
  withr::local_options(clstats.staging = "tuned")
  x <- matrix(sin(1:3000), 300)
  layer <- function(i) sum(tanh(crossprod(tanh(cos(x * i) %*% matrix(1:90 / i, 10)), x)))
  expect_match(tail(cl_explain(1:1e4, layer)$stages, 1)[[1]]$source, "matrix_multiply")
  expect_like_sapply(1:3, layer, tolerance = 1e-9)
})

test_that("a running total across the lanes costs more than one in each", {
  skip_without_cpu()
  expect_match(cl_explain(1:1e5, function(i) max(cumsum(rnorm(300))))$stages[[1]]$schedule, "a lane per task")
})

test_that("a large kernel builds with the loops that its fast paths fall back on", {
  skip_without_device()
  withr::local_options(clstats.schedule = "item", clstats.staging = "plain")
  x <- c(1:30, Inf)
  terms <- lapply(1:14, function(k) bquote(sum(dnorm(x[seq_len(.(k + 17))], i, .(k), log = TRUE))))
  likelihoods <- function(i) NULL
  body(likelihoods) <- as.call(c(as.name("c"), terms))
  expect_like_sapply(1:2, likelihoods)
})

test_that("on a CPU, gathered values that are read again are stored", {
  skip_without_cpu()
  m <- matrix(0, 1e4, 100)
  spread <- function(i) {
    row <- m[i, ]
    sum(abs(row - mean(row))) / max(row)
  }
  expect_match(cl_explain(rep(1:1e4, 100), spread)$stages[[1]]$ir, "generate")
  expect_no_match(plan_of(rep(1:1e4, 100), spread)[[1]]$ir, "generate")
})

test_that("a CPU device reads a large input where it is", {
  skip_without_cpu()
  m <- matrix(as.double(1:4e6), 2000)
  expect_identical(cl_sapply(1:2000, function(j) m[j, j]), diag(m))
  skip_if_not(file.access("/proc/self/clear_refs", 2) == 0)
  peak_kb <- function() as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
  m <- matrix(1, 4000, 4000)
  cat(5, file = "/proc/self/clear_refs")
  before <- peak_kb()
  expect_identical(cl_sapply(1:2000, function(j) m[j, j]), rep(1, 2000))
  expect_lt(peak_kb() - before, 64e3)
})

test_that("a CPU device writes a large result where it belongs", {
  skip_without_cpu()
  x <- as.double(1:2001)
  expect_identical(cl_sapply(1:4001, function(i) x * i), outer(x, 1:4001))
  mixed <- function(i) list(x > i, seq_len(i %% 5), 1:999 + i, if (i == bad) stop("no") else i / 2)
  bad <- 0
  expect_identical(cl_lapply(1:400, mixed), lapply(1:400, mixed))
  bad <- 300
  expect_identical(tryCatch(cl_lapply(1:400, mixed), error = function(e) e$element), 300L)

  skip_if_not(file.access("/proc/self/clear_refs", 2) == 0)
  growth_kb <- run_in_new_process(quote({
    peak_kb <- function() as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
    options(clstats.schedule = "vector", clstats.staging = "plain")
    column <- function(i, n) as.double(seq_len(n) + i)
    small <- cl_sapply(1:2, column, n = 9)
    cat(5, file = "/proc/self/clear_refs")
    before <- peak_kb()
    large <- cl_sapply(1:2, column, n = 1e7)
    cat(peak_kb() - before)
  }))
  expect_lt(as.numeric(growth_kb), 1.3 * 160e3)
})

test_that("PoCL generates a kernel's code once, and a large one's without optimising it until that pays", {
  skip_without_cpu()
  pocl <- withr::local_tempdir()
  output <- run_in_new_process(
    quote({
      terms <- lapply(1:700, function(k) bquote(u <- u * .(k / 701) + 0.5))
      chain <- function(u, n) NULL
      body(chain) <- bquote({
        for (k in seq_len(n)) .(as.call(c(as.name("{"), terms)))
        u
      })
      options(clstats.schedule = "vector", clstats.staging = "plain", cli.progress_show_after = Inf)
      codes <- function() length(dir(Sys.getenv("POCL_CACHE_DIR"), "^run_tasks.so$", recursive = TRUE))
      draft <- cl_sapply(1:3, chain, n = 2)
      cat(identical(draft, sapply(1:3, chain, n = 2)), codes(), "")
      for (call in 1:100) if (codes() == 1) cl_sapply(1:3, chain, n = 1e4)
      cat(identical(cl_sapply(1:3, chain, n = 2), draft), codes())
    }),
    c(CLSTATS_CACHE_DIR = withr::local_tempdir(), POCL_CACHE_DIR = pocl, POCL_WORK_GROUP_SPECIALIZATION = "1")
  )
  expect_identical(output, "TRUE 1 TRUE 2")
})
