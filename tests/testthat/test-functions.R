skip_without_device()

test_that("recursion gives R's results", {
  fibonacci <- function(n) if (n < 2) n else fibonacci(n - 1) + fibonacci(n - 2)
  is_even <- function(n) if (n == 0) TRUE else is_odd(n - 1)
  is_odd <- function(n) if (n == 0) FALSE else is_even(n - 1)
  quicksort <- function(x) if (length(x) < 2) x else c(quicksort(x[x < x[1]]), x[x == x[1]], quicksort(x[x > x[1]]))
  expect_like_sapply(0:12, fibonacci)
  expect_like_sapply(c(0, 7, 300), is_even)
  expect_like_sapply(1:5, function(n) if (n <= 1) 1L else n * Recall(n - 1L))
  expect_like_sapply(1:4, function(i) quicksort(sin(1:20 * i)))
  expect_like_sapply(1:5, function(n) {
    moves <- 0
    hanoi <- function(k) {
      if (k == 0) return(invisible())
      for (half in 1:2) hanoi(k - 1)
      moves <<- moves + 1
    }
    hanoi(n)
    moves
  })
  endless <- function(n) endless(n + 1)
  expect_error(cl_sapply(1:2, endless), "5000 calls deep", class = "clstats_error")
})

test_that("a function inside its own argument is not recursion", {
  nested <- Reduce(function(inner, k) bquote(ifelse(i < .(k), .(k), .(inner))), 20:1, 0)
  expect_like_sapply(c(1, 15, 30), eval(bquote(function(i) .(nested))))
})

test_that("lists grow, shrink and are filled in loops", {
  expect_like_sapply(0:3, function(n) {
    found <- list()
    for (k in seq_len(n)) found[[length(found) + 1]] <- seq_len(k) / 2
    found
  }, simplify = FALSE)
  expect_like_sapply(1:3, function(n) {
    rows <- vector("list", n + 1)
    for (k in seq_along(rows)) rows[[k]] <- c(k = k, square = k^2)
    colMeans(do.call(rbind, rows))
  })
  expect_like_sapply(1:4, function(n) {
    queue <- list(list(size = n, depth = 0))
    deepest <- 0
    while (length(queue) > 0) {
      node <- queue[[1]]
      queue[[1]] <- NULL
      deepest <- max(deepest, node$depth)
      if (node$size > 1) queue <- c(queue, rep(list(list(size = node$size - 1, depth = node$depth + 1)), 2))
    }
    deepest
  })
  expect_like_sapply(1:3, function(i) {
    totals <- list()
    for (name in c("a", "b", "a")[1:i]) totals[[name]] <- sum(totals[[name]], i)
    unlist(totals)
  }, simplify = FALSE)
  expect_like_sapply(2:4, function(n) {
    parts <- lapply(seq_len(n), function(k) list(mean = k / n, values = rep(k, k)))
    c(sum(sapply(parts, `[[`, "mean")), length(unlist(lapply(parts, function(part) part$values))))
  })
  expect_like_sapply(1:2, function(n) {
    table <- NULL
    for (k in 0:n) table <- rbind(table, data.frame(k = k, half = k / 2))
    table
  }, simplify = FALSE)
})

test_that("functions are held in lists, made by functions and mapped", {
  summaries <- list(mean = mean, spread = function(x) max(x) - min(x), median = median)
  expect_like_sapply(1:3, function(i) sapply(summaries, function(f) f(c(1, 4, i))))
  expect_like_sapply(1:3, function(i) summaries[[i]](c(1, 4, 9)))
  expect_like_sapply(names(summaries), function(name) summaries[[name]](c(1, 4, 9)))
  expect_like_sapply(summaries, function(f) f(c(1, 4, 9)))
  power <- function(p) if (p > 2) return(function(x) x) else function(x) x^p
  compose <- function(f, g) function(x) g(f(x))
  expect_like_sapply(1:3, function(i) {
    c(sapply(lapply(1:3, power), function(f) f(i)), power(i)(2), Reduce(compose, list(sqrt, power(2), exp))(i))
  })
  expect_like_sapply(1:3, function(i) {
    settings <- modifyList(list(a = 1, b = list(c = 2, d = 3)), list(b = list(c = i), e = 5))
    c(unlist(settings), Position(function(x) x > i, 1:3), Find(function(x) x < i, 0:3, right = TRUE))
  })
  largest <- Vectorize(function(a, b) max(a, b))
  expect_like_sapply(1:3, function(i) c(largest(1:3, i), Vectorize(function(x, by) sum(x * by), "x")(1:2, c(i, 1))))
  expect_like_sapply(1:3, function(i) {
    sum(Filter(function(x) x > i, 1:5), unlist(Filter(Negate(is.null), list(1, NULL))))
  })
  expect_like_sapply(1:3, function(i) {
    count <- local({
      n <- 0
      function(...) n <<- n + nargs()
    })
    for (k in seq_len(i)) count(1, 2)
    count()
  })
})

test_that("seq.int(), sort.int() and simplify2array() are R's", {
  expect_like_sapply(1:3, function(i) {
    list(seq.int(i), seq.int(2, 9, by = i), seq.int(0, i, length.out = 3), sort.int(c(2, i, 1), decreasing = TRUE),
         simplify2array(lapply(1:2, function(k) c(k, i))), simplify2array(list(diag(2), diag(2) * i)))
  }, simplify = FALSE)
})

test_that("set.seed() makes the draws after it depend on the seed alone", {
  draw <- function(seed) {
    runif(seed %% 3)
    set.seed(seed %/% 10)
    rnorm(2)
  }
  first <- withr::with_seed(1, cl_sapply(c(10, 11, 20), draw))
  expect_identical(first[, 1], first[, 2])
  expect_all(first[, 1] != first[, 3])
  expect_identical(withr::with_seed(2, cl_sapply(c(20, 12), draw)), first[, c(3, 1)])
})

test_that("printing is skipped with one message, and its arguments still have their effects", {
  chatty <- function(i) {
    bar <- txtProgressBar(0, 3)
    start <- Sys.time()
    cat("element", format(i), toupper("of"), Sys.time() - start, "\n")
    writeLines(paste("at", i))
    if (i > 1) message(sprintf("%d done", i))
    print(total <- i * 2)
    setTxtProgressBar(bar, i)
    flush.console()
    close(bar)
    print(total)
  }
  messages <- capture_messages(expect_output(results <- cl_sapply(1:3, chatty), NA))
  expect_identical(results, c(2, 4, 6))
  expect_length(messages, 1)
  expect_match(messages, "cat.*message.*print")
  expect_refused(function(i) cat(i, file = "log.txt"), "cannot write to a file")
})

test_that("a package's function is compiled, and a package that is never reached is not loaded", {
  expect_like_sapply(1:3, function(i) stats::weighted.mean(c(1, i), c(2, 1)) + MASS::psi.huber(i))
  # R CMD check would take this for a dependency, if it were written out.
  absent <- str2lang("absent::f(i)")
  output <- run_in_new_process(bquote({
    results <- cl_sapply(1:3, function(i) if (i > 5) splines::bs(i) else if (i < 0) .(absent) else i)
    cat(results, isNamespaceLoaded("splines"))
  }))
  expect_identical(output, "1 2 3 FALSE")
  expect_fails_like_sapply(1:2, eval(bquote(function(i) .(absent))), message = "there is no package called")
})

test_that("a large function that is called again gives what it would inline", {
  x <- matrix(sin(1:40), 10)
  fit <- function(y, ridge) {
    if (ridge < 0) stop("a ridge of ", ridge)
    beta <- solve(crossprod(x) + diag(ridge, 4), crossprod(x, y))
    list(beta = beta[, 1], loss = sum((y - x %*% beta)^2) + log(ridge - 1))
  }
  expect_like_sapply(1:4, function(i) {
    a <- fit(cos(1:10 * i), 2)
    b <- tryCatch(fit(1:10 / i, i - 2), error = function(e) a, warning = function(w) list(beta = 1:4, loss = 0))
    c(a$beta, b$beta, b$loss, suppressWarnings(fit(x[, i], i / 2)$loss))
  }, tolerance = 1e-9)
  expect_fails_like_sapply(1:4, function(i) fit(x[, 1], 5)$loss + fit(x[, 2], 8 - 3 * i)$loss)
})
