skip_without_device()

test_that("R evaluates the calls that are known before the run", {
  scores <- c(alpha = 1, beta_1 = 2, beta_2 = 4)
  expect_like_sapply(1:3, function(i) sum(scores[grep("^beta", names(scores))]) * i + nchar(trimws(" ab ")))
  expect_like_sapply(1:3, function(i, prefix) {
    name <- sprintf("%s_%d", prefix, 2L)
    parts <- strsplit(gsub("a", "o", name), "_")[[1]]
    setNames(c(scores[[name]], i), parts)
  }, prefix = "beta")
  expect_like_sapply(1:6, function(i) {
    grid <- expand.grid(a = 1:2, b = c(0.5, 1, 2))
    grid$a[i] * grid$b[i] + sum(combn(4, 2)[, i])
  })
  expect_like_sapply(1:2, function(i) {
    stopifnot(requireNamespace("stats"), exists("scores"), !file.exists("no such file"))
    coef(nls(mpg ~ a + b / wt, mtcars, list(a = 1, b = 10))) * i + eigen(diag(2:3))$values
  })
  expect_like_sapply(1:2, function(i) binomial()$linkinv(0.5) * i)
})

test_that("a string that takes a few values is evaluated for each", {
  pick <- function(x, method = c("mean", "median")) switch(match.arg(method), mean = mean(x), median = median(x))
  expect_like_sapply(c("mea", "med"), function(method) pick(c(1, 2, 9), method) + pick(1:2))
  expect_like_sapply(c("ab", "c", NA), function(text) c(nchar(text), grepl("b", text), toupper(text) == "C"))
  expect_like_sapply(1:3, function(i) iris[[paste0(c("Sepal", "Petal")[i %% 2 + 1], ".Width")]][i])
  expect_like_sapply(1:3, function(i) paste("run", i))
  expect_like_sapply(1:3, function(n) setNames(seq_len(n) * identical(paste(n), "2"), paste0("b", seq_len(n))))
  expect_like_sapply(c("1", "x", "2.5"), function(text) tryCatch(as.numeric(text), warning = function(w) -1))
})

test_that("R's errors and warnings are raised only where an element comes", {
  careful <- function(i) if (i > 2) combn(2, 3) else if (i > 1) sum(strtoi("7"), sqrt(eigen(-diag(1))$values)) else 0
  expect_no_warning(expect_like_sapply(c(0, 1), careful))
  expect_like_sapply(1:2, careful)
  expect_fails_like_sapply(c(1, 3), careful)
  expect_like_sapply(2:3, function(i) tryCatch(if (i > 2) combn(2, 3) else 0, error = function(e) 1))
})

test_that("a known call follows its inputs from one run to the next", {
  pattern <- "a"
  counted <- function(i) i * length(grep(pattern, c("ab", "b", "bc")))
  expect_like_sapply(1:2, counted)
  pattern <- "b"
  expect_like_sapply(1:2, counted)
  expect_like_sapply(1:2, function(i) {
    for (k in 1:2) pattern <- if (k > i) "c" else "a"
    sum(grepl(pattern, "ab"))
  })
})

test_that("nothing with an effect is evaluated by R", {
  calls <- 0
  noisy <- function() calls <<- calls + 1
  expect_refused(function(i) i + nchar(format(noisy())), "outside the function")
  expect_identical(calls, 0)
  expect_refused(function(i) i + as.numeric(Sys.time()), "`Sys.time()`")
  expect_refused(function(i) fft(runif(4)), "`fft()`")
})
