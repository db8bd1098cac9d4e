# A seeded generator of random R programs. Each is a function of a number `n` from 1 to 6 that mixes types, lengths,
# subscripts, loops, branches, lists, classes, helpers and caught errors, and gives all its variables back. Its numbers
# are small dyadic fractions, so that rounding cannot decide a branch. So are its draws, if it `draws`.
random_program <- function(draws = FALSE) {
  # Expands S(), V(), L(), I() and B() in a template: a scalar, a vector, a condition, a subscript and a statement.
  expand <- function(code, depth) {
    if (!is.call(code)) return(code)
    maker <- switch(deparse(code[[1]])[1], S = scalar, V = vector, L = condition, I = subscript, B = statement)
    if (is.null(maker)) as.call(lapply(code, expand, depth)) else maker(depth - 1)
  }
  choose <- function(depth, leaves, branches) expand(sample(c(leaves, if (depth > 0) branches), 1)[[1]], depth)

  scalar <- function(depth) {
    random <- if (draws) expression(rpois(1, n), round(4 * rnorm(1)) / 4, sample(4L, 1), rbinom(1, 3, 0.4))
    choose(depth, c(expression(a, b, n, 2L, 0.5, TRUE), random), expression(
      S() + S(), S() - S(), S() * 2L, (S() + 1) %% 3, S() %/% 2L, abs(S()), sum(V()), sum(V(), na.rm = TRUE),
      length(V()), max(V(), S()), min(c(V(), 9L), na.rm = TRUE), median(V()), c(V(), 0L)[n], if (L()) S() else S(),
      m[n %% 3 + 1, 2], sum(sapply(1:n, function(j) j + S())), twice(S()), as.integer(S()), s$p,
      Reduce(`+`, V(), S()), sum(sets[[n %% 3 + 1]]), frame$y[n], frame[n %% 3 + 1, 2], cube[2, n %% 2 + 1, 1],
      switch(n %% 3 + 1, S(), S(), 4L), sum(V() %in% V()), ifelse(L(), S(), S()), any(V() > S()), shifted(S()),
      sum(outer(V(), c(1, 2))), size(o), size(V()), size(boxed(V())), length(bag), sum(unlist(bag)),
      tryCatch(V()[[n]], error = function(e) S()), tryCatch(positive(S()), error = function(e) -1L),
      tryCatch(sum(sapply(c(V(), 1), positive)), error = function(e) S()), triangle(n %% 4, S()),
      tally(V(), S())$top,
      tryCatch(sum(sqrt(V()) > 1), warning = function(w) S()), attr(structure(V(), tag = S()), "tag"),
      if (inherits(try(positive(S()), silent = TRUE), "try-error")) S() else S()
    ))
  }
  vector <- function(depth) {
    random <- if (draws) expression(sample(x), ceiling(runif(n, 0, 5)), sample(3L, n, TRUE, 1:3))
    choose(depth, c(expression(u, v, x, seq_len(n), m[, 2]), random), expression(
      V() + S(), V() - V(), -V(), V() > S(), c(V(), S()), c(S(), S(), S()), V()[I()], rev(V()), sort(V()), cumsum(V()),
      order(V()), which(V() > S()), rep(V(), 2), pmax(V(), S()), ifelse(V() > 1, S(), 0L), if (L()) V() else V(),
      head(V(), 3), diff(V()), n:2, twice(V()), as.vector(m %*% c(S(), 1)), is.na(V()), s$q, sets[[n %% 3 + 1]],
      rep_len(c(V(), 1L), 4 * n), frame[frame$g == "a", "y"], cube[1, 2, ], unique(V()),
      unlist(s, use.names = FALSE), apply(m, 1, max), append(V(), S(), 1), rank(V()), match(V(), V()), tail(V(), -1),
      cummax(V()), c(unlist(sapply(1:n, function(k) rep(S() + 0.5, k %% 3)))), colSums(rbind(m, S())),
      bag[[1]], bag[[length(bag)]], lengths(bag), tally(V(), S())$kept, tally(V(), 1)$kept, boxed(V())$items,
      tryCatch(V() + positive(S()), error = function(e) V()), unclass(structure(c(V(), 1), class = "tagged") * 2),
      tryCatch(V() + c(1, 2), warning = function(w) V()), Filter(function(z) isTRUE(z > S()), V())
    ))
  }
  condition <- function(depth) {
    choose(depth, expression(n > 3, n %% 2 == 0), expression(
      isTRUE(S() > S()), L() && L(), L() || L(), !L(), anyNA(V()), is.integer(V()), length(V()) > n,
      is.null(o), inherits(o, "box")
    ))
  }
  subscript <- function(depth) {
    choose(depth, expression(n, -n, n - 1, 1:n, -(1:2), c(TRUE, FALSE), c(n, 1L)), expression(isTRUE(S() > 1)))
  }
  statement <- function(depth) {
    simple <- expression(
      a <- S(), b <- S(), u <- V(), v <- V(), u[n] <- S(), v[I()] <- S(), m[n %% 3 + 1, ] <- S(),
      s$p <- S(), s$q[n] <- S(), o <- boxed(V()), o <- if (L()) tally(V(), S()), bag[[length(bag) + 1]] <- V()
    )
    choose(depth, simple, expression(
      if (L()) B() else B(), if (L()) B(), if (L()) return(V()),
      for (k in seq_len(n %% 4)) {
        B()
        if (L()) next
        B()
      },
      for (k in 1:3) {
        B()
        if (L()) break
        a <- a + k
      },
      while (length(u) < n && L()) u <- c(u, S()),
      tryCatch({
        B()
        positive(S())
        B()
      }, error = function(e) a <<- S()),
      tryCatch(B(), warning = function(w) b <<- S(), finally = s$p <- S()),
      withCallingHandlers(B(), warning = function(w) {
        warned <<- TRUE
        invokeRestart("muffleWarning")
      }),
      bag <- lapply(bag, function(z) z + S()),
      bag <- c(list(V()), bag),
      {
        w <- u
        u <- v
        v <- w
      }
    ))
  }

  body <- replicate(5, statement(sample(c(1, 3, 3), 1)), simplify = FALSE)
  start <- expression(
    a <- n, b <- 1.5, u <- c(2L, 7L, 1L), v <- x / 2, s <- list(p = n, q = c(0.5, 2)), o <- NULL, bag <- list(1:2),
    warned <- FALSE
  )
  end <- quote(c(a, b, u, v, m, size(o), unlist(bag), warned))
  eval(bquote(function(n) .(as.call(c(as.name("{"), start, body, end)))), program_globals())
}

program_globals <- function() {
  local(envir = new.env(parent = globalenv()), {
    x <- c(3, -1, NA, 4.5, 0)
    m <- matrix(c(1, 4, 2, 8, 5, 7), 3)
    sets <- list(1:3, c(0.5, NA), 7)
    frame <- data.frame(g = factor(c("a", "b", "a")), y = c(2, 0.25, -1))
    cube <- array(1:12, c(2, 2, 3))
    twice <- function(z) z + z
    shifted <- function(z, by = z %/% 2L) if (isTRUE(z > 2)) z - by else z
    positive <- function(z) if (z > 0) z else stop("not positive")
    triangle <- function(k, z) if (k == 0) z else k + triangle(k - 1, z)
    boxed <- function(items) structure(list(items = items), class = "box")
    # Large enough to become a subroutine.
    tally <- function(z, limit) {
      kept <- NULL
      for (each in z) if (isTRUE(each <= limit)) kept <- c(each, kept[kept != each])
      structure(list(kept = c(kept, 0L), top = max(cumsum(sort(c(kept, 1))))), class = c("tally", "box"))
    }
    size <- function(object) UseMethod("size")
    size.default <- function(object) length(object)
    size.box <- function(object) sum(object$items, na.rm = TRUE)
    size.tally <- function(object) object$top + NextMethod()
    environment()
  })
}

# What is wrong with the program of this seed on the device, if anything. If it `draws`, its replay is the oracle.
check_random_program <- function(seed, way, draws = FALSE) {
  withr::local_options(clstats.schedule = way[1], clstats.staging = way[2])
  withr::local_seed(seed)
  program <- random_program(draws)
  attempt <- function(apply, fun) tryCatch(suppressWarnings(apply(1:6, fun, simplify = FALSE)), error = identity)
  actual <- attempt(cl_sapply, program)
  expected <- attempt(sapply, if (draws && !inherits(actual, "clstats_unsupported")) cl_replay else program)
  problems <- if (inherits(expected, "error")) {
    if (!inherits(actual, "clstats_error")) paste("no error where R has", conditionMessage(expected))
  } else if (inherits(actual, "error")) {
    conditionMessage(actual)
  } else {
    differences(actual, expected)
  }
  if (length(problems) > 0) paste0("seed ", seed, ", ", toString(way), ": ", substr(problems[1], 1, 300))
}
