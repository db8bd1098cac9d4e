skip_without_device()

test_that("iterations store at their own places", {
  expect_like_r(setup = {
    out <- numeric(4)
    m <- matrix(NA, 4, 2, dimnames = list(NULL, c("a", "b")))
    cube <- array(0L, c(2, 4, 2))
    res <- list()
    d <- data.frame(x = rep(NA, 4), g = "none")
    grown <- NULL
    state <- list(p = numeric(4), name = "kept")
  }, for (i in 1:4) {
    y <- i^2 + 1:2
    out[i] <- sum(y)
    m[i, ] <- y
    cube[, i, 2] <- c(i, -i)
    res[[i]] <- list(k = i, y = y[seq_len(i %% 3)])
    d$x[i] <- y[1]
    d[i, "g"] <- if (i > 2) "high" else "low"
    grown[i + 1] <- i
    state$p[i] <- out[i] / 2
  })
})

test_that("iterations append, add and count", {
  expect_like_r(setup = {
    kept <- c()
    rows <- NULL
    frame <- data.frame()
    items <- list()
    total <- 0
    hits <- 0L
    counts <- integer(3)
    top <- -Inf
    k <- 0
    packed <- numeric(6)
  }, for (v in c(4, 1, 7, 2, 9, 3)) {
    if (v == 2) next
    if (v > 3) kept <- c(kept, v)
    row <- c(v = v, half = v / 2)
    rows <- rbind(rows, row)
    frame <- rbind(frame, data.frame(v, is_odd = v %% 2 == 1))
    items[[length(items) + 1]] <- row
    total <- total + sqrt(v)
    if (v > 5) hits <- hits + 1L
    counts[v %% 3 + 1] <- counts[v %% 3 + 1] + 1L
    top <- max(top, v)
  })
})

test_that("nested loops make a grid, with a running row number", {
  expect_like_r(setup = {
    sizes <- c(2, 5, 9)
    power <- matrix(0, 3, 2)
    table <- data.frame(n = numeric(6), effect = 0, z = 0)
    row <- 0
  }, for (a in seq_along(sizes)) {
    n <- sizes[a]
    for (b in 1:2) {
      row <- row + 1
      z <- sqrt(n) * b
      power[a, b] <- pnorm(z)
      table[row, ] <- c(n, b, z)
    }
  })
  expect_like_r(setup = m <- diag(4), for (i in 1:3) for (j in (i + 1):4) m[i, j] <- m[j, i] <- i / j)
})

test_that("an inner loop may step a row number by a varying amount", {
  expect_like_r(setup = packed <- k <- 0, for (i in 1:4) {
    half <- sqrt(i)
    for (j in seq_len(i %% 3 + half)) {
      k <- k + 1
      packed[k] <- half * j
    }
  })
})

test_that("an inner loop may fill a vector that the outer one summarises", {
  expect_like_r(setup = {
    p <- numeric(5)
    means <- c()
  }, for (n in c(2, 3)) {
    for (r in 1:5) p[r] <- sin(n * r)
    means <- c(means, mean(p))
  })
  expect_like_r(setup = means <- numeric(2), for (n in 1:2) {
    p <- numeric(200)
    for (r in 1:200) p[r] <- sin(n * r)
    means[n] <- mean(p)
  })
  expect_identical(cl_replay(200)$r, 200L)
})

test_that("a recurrence along a row stays inside that row's iteration", {
  expect_like_r(setup = n <- matrix(1, 3, 5), for (r in 1:3) for (t in 2:5) n[r, t] <- n[r, t - 1] * r + 1)
})

test_that("an iteration may read back what it has stored, label it, and remove its temporaries", {
  expect_like_r(setup = {
    folds <- c(1, 2, 1, 3, 2)
    fitted <- rep(NA, 5)
    errors <- res <- NULL
    lists <- list()
  }, for (k in 1:3) {
    held <- folds == k
    fitted[held] <- mean(folds[!held]) + which(held)
    errors[k] <- sum(fitted[held]^2)
    names(errors)[k] <- paste0("fold", k)
    lists[[k]] <- list(size = sum(held))
    lists[[k]]$twice <- 2 * lists[[k]]$size
    rm(held)
  })
  expect_dependence(setup = x <- out <- numeric(3), texts = "`x`", for (i in 1:3) {
    j <- i
    x[j] <- i
    j <- 1
    out[i] <- x[j]
  })
})

test_that("a temporary keeps the value of the last iteration that set it", {
  expect_like_r(setup = never <- "before", for (i in 1:5) {
    if (i %% 2 == 0) even <- i * 1.5
    if (i > 9) never <- i
    if (i > 9) absent <- i
  })
  p <- numeric(20)
  cl_loop(for (i in 1:20) {
    x <- rnorm(5)
    fit <- lm(x ~ seq_along(x))
    p[i] <- coef(fit)[[2]]
  })
  expect_equal(coef(fit)[[2]], p[20])
  expect_equal(coef(lm(x ~ seq_along(x))), coef(fit))
})

test_that("a function from before the loop sees the iteration's variables", {
  expect_like_r(setup = {
    shifted <- function(z) z + shift
    shift <- 100
    out <- numeric(3)
  }, for (i in 1:3) {
    shift <- i / 2
    out[i] <- shifted(1)
  })
})

test_that("a dependence is refused with its variable, the read and the write", {
  expect_dependence(for (i in 2:5) x[i] <- x[i - 1] + 1, x <- numeric(5), c("`x`", "`x[i - 1]`", "`x[i] <- "))
  expect_dependence(for (i in 1:5) s <- s * 2 + i, s <- 1, c("`s`", "`s <- s * 2 + i`"))
  expect_dependence(setup = out <- last <- 0, texts = c("`last`", "`last <- i`"), for (i in 1:5) {
    if (i %% 2 == 1) last <- i
    out[i] <- last
  })
  expect_dependence(setup = out <- total <- 0, texts = c("`total`", "total + sqrt(i)"), for (i in 1:5) {
    total <- total + sqrt(i)
    out[i] <- total
  })
  expect_dependence(setup = out <- p <- numeric(5), texts = "`p`", for (i in 1:5) {
    for (j in seq_len(6 - i)) p[j] <- i
    out[i] <- sum(p)
  })
  expect_dependence(for (i in c(1, 2, 1)) x[i] <- x[i] * 2, x <- c(1, 2), "`x`")
  expect_dependence(for (i in 1:3) x[i] <- length(x), x <- c(), "`x`")
  expect_dependence(for (i in 1:3) if (i > 1) break, NULL, "`break`")
})

test_that("after an error no variable has changed, and the message names the iteration", {
  out <- numeric(4)
  n <- "before"
  loop <- quote(for (n in c(5, 6, 7, 8)) {
    half <- n / 2
    out[n - 4] <- if (n == 7) stop("no luck") else half
  })
  expect_error(eval(call("cl_loop", loop)), "no luck\nRaised at element 3 (`n = 7`)", fixed = TRUE)
  expect_error(cl_replay(3), "no luck")
  expect_error(eval(call("cl_loop", loop, .device = "host")), "no luck")
  expect_identical(list(out, n, exists("half", inherits = FALSE)), list(numeric(4), "before", FALSE))

  for (device in list(NULL, "host")) {
    out <- numeric(4)
    expect_warning(eval(call("cl_loop", loop, .on_error = "na", .device = device)), "1 of 4 elements failed")
    expect_identical(out, c(2.5, 3, NA, 4))
  }
})

test_that("a loop may be split over workers", {
  skip_if_not_installed("future")
  before <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(before))
  expect_identical(loop_differences(.distribute = TRUE, setup = quote(out <- total <- 0), quote(for (i in 1:5) {
    root <- sqrt(i)
    if (i != 2) out[i] <- root
    total <- total + root
  })), character())
})

test_that("a refused loop falls back in order", {
  x <- numeric(4)
  expect_message(cl_loop(for (i in 2:4) x[i] <- x[i - 1] + 1, .fallback = TRUE), "Running in base R, since")
  expect_identical(x, c(0, 1, 2, 3))
})

test_that("a loop draws as cl_sapply() does, and a loop of nothing changes nothing", {
  out <- numeric(5)
  withr::with_seed(1, cl_loop(for (i in 1:5) out[i] <- mean(rnorm(i))))
  expect_identical(out, withr::with_seed(1, cl_sapply(1:5, function(i) mean(rnorm(i)))))
  expect_identical(loop_differences(quote(for (i in integer()) out[i] <- 1), quote(out <- 0)), character())
})
