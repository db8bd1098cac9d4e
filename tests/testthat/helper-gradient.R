# Central differences of fourth order, in base R.
finite_differences <- function(f, x, ..., step = 1e-4) {
  slope <- x + 0
  for (k in seq_along(x)) {
    h <- step * max(abs(x[[k]]), 0.1)
    at <- function(by) as.vector(f(replace(x, k, x[[k]] + by), ...))
    slope[[k]] <- (8 * (at(h) - at(-h)) - (at(2 * h) - at(-2 * h))) / (12 * h)
  }
  slope
}

# Each slope is judged against its own size, plus what the differences lose to rounding.
slope_errors <- function(actual, expected, value) {
  if (!identical(attributes(actual), attributes(expected))) return("the attributes differ")
  wrong <- which(!(abs(actual - expected) <= 1e-7 * abs(expected) + 1e-9 * (1 + abs(value))) %in% TRUE)
  sprintf("slope %d is %.12g instead of %.12g", wrong, actual[wrong], expected[wrong])
}

gradient_problems <- function(.f, .x, ...) {
  found <- cl_gradient(.f, value = TRUE)(.x, ...)
  value <- as.double(.f(.x, ...))
  c(differences(found$value, value, 1e-10), slope_errors(found$gradient, finite_differences(.f, .x, ...), value))
}

expect_gradient <- function(.f, .x, ...) {
  problems <- gradient_problems(.f, .x, ...)
  testthat::expect(length(problems) == 0, paste(head(problems, 10), collapse = "\n"))
}

# Checks the calls in every argument that is a double, at its value, and for each of the `ways` as `way`. One program
# holds them all, to save builds.
expect_slopes <- function(calls, ways = 0L) {
  point <- numeric()
  owner <- character()
  terms <- lapply(calls, function(call) {
    for (k in which(vapply(call, is.double, TRUE))) {
      point <<- c(point, call[[k]])
      owner <<- c(owner, paste("argument", k - 1, "of", deparse1(call)))
      call[[k]] <- bquote(p[[.(length(point))]])
    }
    call
  })
  total <- Reduce(function(a, b) call("+", a, b), terms)
  slope <- cl_gradient(eval(bquote(function(p, way) .(total)), globalenv()))
  for (way in ways) {
    actual <- slope(point, way)
    expected <- Reduce(`+`, lapply(terms, function(term) finite_differences(function(p) eval(term), point)))
    wrong <- !(abs(actual - expected) <= 1e-7 * abs(expected) + 1e-9) %in% TRUE
    problems <- paste(owner, "has slope", actual, "and not", expected, "in way", way)[wrong]
    testthat::expect(!any(wrong), paste(problems, collapse = "\n"))
  }
}

# A seeded generator of smooth functions of five numbers `p`, with loops, jumps, updates and subscripts. Only `n` and
# the loops' counters decide its branches, so finite differences never cross one.
random_objective <- function() {
  expand <- function(code, depth) {
    if (!is.call(code)) return(code)
    maker <- switch(deparse(code[[1]])[1], S = scalar, V = vector, L = condition, I = index, B = statement)
    if (is.null(maker)) as.call(lapply(code, expand, depth)) else maker(depth - 1)
  }
  choose <- function(depth, leaves, branches) expand(sample(c(leaves, if (depth > 0) branches), 1)[[1]], depth)

  index <- function(depth) choose(depth, expression(1L, 4L, k %% 5L + 1L, (n + j) %% 5L + 1L), NULL)
  condition <- function(depth) {
    choose(depth, expression(n > 2L, k == 2L, (k + j + n) %% 2L == 0L), expression(L() && L(), L() || L()))
  }
  scalar <- function(depth) {
    choose(depth, expression(a, b, p[I()], u[I()], v[[I()]]), expression(
      S() + S(), sin(S() * S()), mean(V()), prod(cos(V())), if (L()) S() else S(), tanh(sum(V() * V())),
      mean(sapply(1:n, function(i) cos(S() * i) * V()[i])), sum(V()[2:4]) / 3, max(V() / 99 + 1:5) - 5
    ))
  }
  vector <- function(depth) {
    choose(depth, expression(u, v, p), expression(
      V() - S(), sin(V() * V()), rev(V()), cumsum(V()) / 3, cumprod(cos(V())), V()[c(2L, 2L, 5L, I(), 1L)],
      c(V()[-1], S()), if (L()) V() else V(), drop(m %*% V()), rowMeans(outer(V(), sin(V()))), rep_len(V()[1:2], 5)
    ))
  }
  statement <- function(depth) {
    simple <- expression(a <- S(), b <- S(), u <- V(), v <- V(), u[I()] <- S(), v[I()] <- S(), u[2:3] <- V()[4:5])
    choose(depth, simple, expression(
      if (L()) B() else B(), if (L()) return(S()),
      for (k in seq_len(n)) {
        B()
        if (L()) next
        B()
      },
      for (j in 1:3) {
        if (L()) {
          B()
          if (L()) break
        }
        B()
      },
      for (k in 1:3) for (j in seq_len(k)) B(),
      {
        turns <- 0L
        while ((turns <- turns + 1L) < n) u[turns] <- S()
      },
      {
        w <- u
        u <- v
        v <- w
      }
    ))
  }

  body <- replicate(4, statement(sample(2:4, 1)), simplify = FALSE)
  start <- expression(a <- p[1], b <- p[2] * p[3], u <- p / 2, v <- cos(p), k <- 1L, j <- 1L)
  last <- quote(a + sin(b) + sum(sin(u * 1:5) + v^2))
  eval(bquote(function(p, n) .(as.call(c(as.name("{"), start, body, last)))), list2env(list(m = matrix(sin(1:25), 5))))
}

check_random_objective <- function(seed) {
  f <- withr::with_seed(seed, random_objective())
  p <- c(0.3, -0.8, 0.55, 1.1, -0.4)
  problems <- tryCatch(unlist(lapply(1:4, function(n) gradient_problems(f, p, n = n))), error = conditionMessage)
  if (length(problems) > 0) paste0("seed ", seed, ": ", substr(problems[1], 1, 300))
}
