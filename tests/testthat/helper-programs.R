# Small programs that between them reach every part of the emitter and every routine. Each schedule must run them all.
schedule_programs <- function() {
  set.seed(11)
  x <- round(rnorm(150), 1)
  m <- matrix(rnorm(70 * 26), 70)
  smoothed <- function(y, passes) {
    stopifnot(passes > 0)
    for (pass in seq_len(passes)) y <- (sort(y) + cummax(y) + y[order(-y)]) / (3 + sd(y)) - median(y[y > min(y)])
    y
  }
  list(
    reductions = list(X = 1:3, FUN = function(i) {
      y <- x * i
      c(sum(abs(y)), mean(y[y > 0]), max(y), which.min(y), any(y > 5), sum(y[-i]), prod(1 + y / 100), var(y))
    }),
    routines = list(X = 1:3, FUN = function(i) {
      y <- exp(x / i)
      c(median(y), quantile(y, 0.9, names = FALSE), order(y, decreasing = TRUE)[1:2], sort(y), median(c(i, 2, 7)))
    }),
    updates = list(X = 1:3, FUN = function(i) {
      a <- x[1:40] + i
      b <- rev(a)
      small <- c(1, 2, i)
      for (k in 1:4) {
        swapped <- a
        a <- b
        b <- swapped
        if (k %% 2 == 0) a[k] <- sum(b) else b <- cumsum(b) / 40
        small[k %% 3 + 1] <- small[1] + a[i]
      }
      c(a, b, small)
    }),
    growth = list(X = c(1L, 5L, 70L), FUN = function(n) {
      found <- c()
      while (length(found) < n) found <- c(found, length(found)^2)
      found
    }),
    scans = list(X = 1:3, FUN = function(i) {
      long <- rep(x, 4)
      checked <- sapply(cumsum(x > 0), function(k) x[[k + i]])
      c(cummax(cumsum(long * i)), sum(exp(cummin(long) * i)), cumsum(c(1:70, NA, i)), checked)
    }),
    likelihoods = list(X = c(0.5, 2, 900), FUN = function(t) {
      c(sum(dcauchy(x, t, log = TRUE)), sum(dbinom(x > 0, 1, plogis(x * t), log = TRUE)), sum(dnorm(x, 1, 1 / t^2)))
    }),
    shared = list(X = 1:3, FUN = function(i) sum(sin(x * mean(exp(x))) * i) / sum(x^2)),
    nested = list(X = c(0.5, 1), FUN = function(h) {
      sum(sapply(1:40, function(i) median(abs(x[i] - x[1:20])) + log(mean(exp(-(x[i] - x[-i])^2 / h)))))
    }),
    products = list(X = 1:3, FUN = function(j) c(m %*% (m[j, ] * j), sum(cos(x)) + sum(m[, 1:3] %*% m[j, 1:3]))),
    draws = list(X = 1:3, random = TRUE, FUN = function(i) {
      c(sample(x)[1:5], rnorm(37), sample(1e6, 3), sum(sample(9, 40, TRUE)), sapply(1:11, function(k) sum(runif(k))))
    }),
    caught = list(X = 1:4, FUN = function(i) {
      seen <- 0
      note <- function(w) {
        seen <<- seen + 1
        invokeRestart("muffleWarning")
      }
      c(tryCatch(sum(sapply(1:90, function(k) x[[k + 25 * i]])), error = function(e) -1),
        sum(sapply(1:40, function(k) tryCatch(sum(log(x[1:k] + i)), warning = function(w) k))),
        withCallingHandlers(sum(sqrt(x + i), na.rm = TRUE), warning = note), seen)
    }),
    subroutines = list(X = 1:3, FUN = function(i) {
      c(smoothed(x * i, 2), tryCatch(smoothed(x[1:40], 2 - i), error = function(e) x[1:40]))
    }),
    per_lane_subroutines = list(X = 1:2, FUN = function(i) {
      sum(smoothed(x[1:9], i), sapply(1:35, function(k) max(smoothed(x[k + 0:9], i))))
    }),
    heaps = list(X = 1:3, FUN = function(i) {
      total <- function(y) if (length(y) < 40) sum(y) else total(y[-(1:20)] * i) - y[[1]]
      heads <- list()
      while (length(heads) < 2 * i) heads[[length(heads) + 1]] <- x[1:(20 + length(heads))] * i
      c(sapply(heads, sum), total(x))
    }),
    factorizations = list(X = 1:2, FUN = function(i) {
      a <- crossprod(m[1:20, 1:19] * i) + diag(19)
      u <- chol(a)
      c(u, solve(m[i + 1:19, 1:19], m[1:19, 20:21]), determinant(m[1:19, i + 1:19])$modulus, backsolve(u, x[1:19]),
        forwardsolve(t(u), a[, 1:2], transpose = TRUE), solve(a[1:3, 1:3]), solve(m[1:9, 1:9], x[1:9] * i))
    }),
    fits = list(X = 1:2, FUN = function(i) {
      few <- cbind(1, m[, i], 2 * m[, i] + 1, m[, 3])
      c(lm.fit(few, x[1:70])$coefficients, lm.fit(m[1:20, i + 1:15], x[1:20])$coefficients,
        svd(m[1:9, i + 1:3], 0, 0)$d)
    }),
    filters = list(X = 1:3, FUN = function(i) {
      y <- m[, 1:5] * i
      kept <- x[1:70] > i / 4
      y[y > 1] <- -y[y > 1]
      y[, i] <- rev(y[, i])
      y[i, ] <- 1:5
      c(colMeans(y[kept, 1:3]), crossprod(y[, 1:2], x[1:70]), rowSums(sweep(y, 2, y[i, ])^2), colSums(y[1:70, ]))
    }),
    newton = list(X = 1:2, FUN = function(i) {
      beta <- numeric(2)
      for (step in 1:9) {
        p <- plogis(m[, 1:2] %*% beta)
        change <- solve(crossprod(m[, 1:2], m[, 1:2] * c(p * (1 - p))), crossprod(m[, 1:2], (x[1:70] > i / 4) - p))
        beta <- beta + change
        if (max(abs(change)) < 10^-(3 * i)) break
      }
      c(beta, step)
    }),
    searches = list(X = 1:2, FUN = function(i) {
      z <- x * i
      for (k in 1:2) z <- z[findInterval(1:150 / 3, cumsum(abs(cos(z)))) %% 150 + 1] + k
      z
    }),
    events = list(X = 1:5, FUN = function(i) {
      n <- 27 + 4 * i
      steps <- 0
      while (n != 1) {
        n <- if (n %% 2 == 0) n / 2 else 3 * n + 1
        steps <- steps + sin(n)^2
      }
      steps
    }),
    failure = list(X = 1:4, FUN = function(i) {
      sum(sapply(1:90, function(k) if (k > 85 - 10 * i && i > 2) stop("turn ", k, " of ", i) else x[k]))
    })
  )
}

# Programs whose elements, or whose iterations, part ways. A gang can run them all. No length is a multiple of 8.
divergent_programs <- function() {
  set.seed(12)
  x <- round(rnorm(43), 1)
  winding <- function(n) {
    total <- 0
    for (k in seq_len(n %% 7)) {
      if (k == n %% 3) next
      while (total < n * k) {
        total <- total + if (total %% 2 == 0) 3 else x[[k + n]]^2 + 1
        if (total > 70) return(-k / 2)
      }
      if (x[[n + k]] > 1) break
    }
    total + sum(x[seq_len(n)])
  }
  list(
    jumps = list(X = 1:21, FUN = winding),
    inner_jumps = list(X = 1:2, FUN = function(i) sapply(seq_len(19 + 2 * i), winding)[1:21]),
    arrays = list(X = 1:19, FUN = function(i) {
      long <- x[1:(17 + i)] * i
      short <- c(i, 2, 3)
      flags <- x > i / 10
      for (k in seq_len(i %% 4)) {
        long[i + k] <- short[[k]]
        if (long[[k]] > 0) short[(i + k) %% 3 + 1] <- sum(long) else long <- cumsum(rev(long)) / 9
        flags[k + i] <- !flags[k]
      }
      c(long[long[[1]] %/% 1 %% 5 + 1:9], short, sum(flags), prod(cummax(short)))
    }),
    ragged = list(X = c(1:10, 90L), FUN = function(n) {
      found <- numeric()
      for (k in seq_len(n)) if (x[[k %% 43 + 1]] > -1) found <- c(found, k)
      found
    }),
    # The later iteration fails at the earlier check, and so does the later element.
    failure = list(X = 1:13, FUN = function(i) {
      if (i == 12) stop("element ", i)
      sum(sapply(1:30, function(k) {
        if (i > 9 && k == 15) stop("first check, at ", k, " of ", i)
        if (i > 9 && k > 10 && x[[k]] < 0) stop("second check, at ", k, " of ", i)
        x[[k]]
      }))
    })
  )
}

ways_in_lanes <- function() list(c("gang", "plain"), c("vector", "tuned"))

# A schedule, a staging, and for some the steps after which a launch pauses.
ways_to_run <- function() {
  list(c("item", "plain"), c("item", "spread"), c("group", "plain"), c("group", "tuned"), c("vector", "tuned"))
}

ways_to_pause <- function() list(c("item", "tuned", 2000), c("group", "tuned", 300))

ways_on_this_device <- function(ways = ways_to_run()) {
  cl_sapply(1:2, identity)
  devices <- cl_devices()
  on_cpu <- devices$type[devices$name == cl_last_run()$device][1] == "cpu"
  Filter(function(way) way[1] != "group" || !on_cpu, ways)
}

run_program <- function(program, way) {
  withr::local_options(clstats.schedule = way[1], clstats.staging = way[2],
                       clstats.launch_steps = if (length(way) > 2) as.numeric(way[3]))
  set.seed(3)
  tryCatch(cl_sapply(program$X, program$FUN), clstats_error = function(e) sub("\n.*", "", conditionMessage(e)))
}

# Draws have no oracle in R, so they are held against the first way of running.
check_program <- function(program, ways = ways_to_run()) {
  expected <- if (isTRUE(program$random)) {
    run_program(program, ways_to_run()[[1]])
  } else {
    tryCatch(sapply(program$X, program$FUN), error = conditionMessage)
  }
  unlist(lapply(ways, function(way) {
    problems <- differences(run_program(program, way), expected, 1e-11)
    if (length(problems) > 0) paste(toString(way), ":", problems)
  }))
}

plan_of <- function(...) suppressMessages(cl_explain(..., .device = "host"))$stages
roles_of <- function(...) vapply(plan_of(...), `[[`, "", "role")
