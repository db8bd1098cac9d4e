# A seeded generator of `for` loops. Their statements set temporaries, store, append and add, under conditions and in
# inner loops. A third have one more, by which an iteration may depend on an earlier one.
random_loop <- function(has_dependence) {
  expand <- function(code, depth) {
    if (!is.call(code)) return(code)
    maker <- switch(deparse(code[[1]])[1], S = scalar, L = condition, B = statement)
    if (is.null(maker)) as.call(lapply(code, expand, depth)) else maker(depth - 1)
  }
  choose <- function(depth, leaves, branches = NULL) expand(sample(c(leaves, if (depth > 0) branches), 1)[[1]], depth)
  scalar <- function(depth) {
    choose(depth, expression(i, a, x[i], 2L, 0.5, d$x[i]), expression(
      S() + S(), S() * 2L, S() %% 3, abs(S()), sum(u), max(u, S()), if (L()) S() else S(), scaled(S()), L(), nrow(m)
    ))
  }
  condition <- function(depth) {
    choose(depth, expression(i > 3, i %% 2 == 0, i == 1), expression(S() > S(), !L(), L() && L()))
  }
  statement <- function(depth) {
    choose(depth, independent_statements(), expression(
      if (L()) B(), if (L()) B() else B(), if (L()) next, for (j in 1:2) B(), for (j in seq_len(i %% 3)) B(),
      tryCatch(if (L()) stop("no") else B(), error = function(e) a <<- S())
    ))
  }

  body <- replicate(sample(2:5, 1), statement(sample(1:3, 1)), simplify = FALSE)
  if (has_dependence) body <- append(body, choose(2, dependent_statements()), sample(0:length(body), 1))
  body <- as.call(c(quote(`{`), quote(a <- i / 2), quote(u <- c(a, x[i])), body))
  items <- sample(expression(1:6, 1:6, seq_along(x), 6:1, c(2, 5, 3), c(4L, 1L, 4L, 2L), 3), 1)[[1]]
  loop <- call("for", quote(i), items, body)
  if (runif(1) < 0.15) call("for", quote(h), quote(1:2), loop) else loop
}

independent_statements <- function() {
  expression(
    a <- S(), b <- S(), u <- c(S(), S(), 1), u[2] <- S(), out[i] <- S(), out[i + 6] <- S(), flags[i] <- L(),
    grown[i] <- S(), m[i, ] <- c(S(), S()), m[i, "q"] <- S(), wide[, i] <- S(), cube[i, 2, ] <- u[1:2],
    res[[i]] <- u, res[[i]] <- list(k = i, s = S()), res[[paste0("r", i)]] <- S(), d$y[i] <- S(), d[i, "y"] <- S(),
    d[i, 2:3] <- list(S(), "set"), d$label[i] <- if (L()) "yes" else "no", s$p[i] <- S(), s$last <- S(),
    kept <- c(kept, S()), kept <- c(kept, u), rows <- rbind(rows, c(S(), b = S())), columns <- cbind(columns, u[1:2]),
    frame <- rbind(frame, data.frame(i, v = S())), bag[[length(bag) + 1]] <- u, bag <- append(bag, list(S())),
    total <- total + S(), total <- S() + total - 1, hits <- hits + L(), sums <- sums + c(S(), 1), top <- max(top, S()),
    counts[i %% 3 + 1] <- counts[i %% 3 + 1] + 1L, own[i] <- own[i] * S(), fixed[2] <- S(),
    names(out)[i] <- paste0("o", i),
    {
      spots[x > a] <- S()
      b <- sum(spots[x > a])
    },
    {
      k <- k + 1
      packed[k] <- S()
    },
    {
      for (r in 1:3) pad[r] <- S() + r
      b <- sum(pad)
    }
  )
}

dependent_statements <- function() {
  expression(
    out[i] <- out[max(i - 1, 1)] + S(), out[i] <- sum(out) + 1, out[i] <- 1 + out[7 - i], carry <- carry * 2 + S(),
    x[i %% 6 + 1] <- S() + 1, m[i, ] <- colSums(m) + i, m[i, 1] <- m[1, 1] + i, grown[i] <- length(grown),
    kept <- c(kept, length(kept)), total <- total + total + 1, d$y[i] <- mean(d$y) + i, out[i] <- (total <- total + i),
    res[[i]] <- lengths(res), s$p[i] <- sum(unlist(s)) + 1, out[i] <- peek() + i, out[i] <- bump(),
    out[i] <- get("out")[1] + i, out[i] <- sum(sapply(1:6, function(z) out[z])) + 1, d$y[i] <- with(d, sum(y)) + 1,
    while (carry < i) carry <- carry + 1.5, if (total < 2) total <- total + 1, if (!i %in% kept) kept <- c(kept, i),
    out[i] <- box$peek() + 1, rows <- rbind(rows, c(NROW(rows), i)), if (L()) break,
    {
      if (L()) carry <- i
      out[i] <- carry
    },
    {
      out[i] <- carry
      carry <- a
    },
    {
      for (r in seq_len(i %% 3 + 1)) pad[r] <- i
      out[i] <- sum(pad)
    },
    {
      pad[1] <- pad[2] + 1
      pad[2] <- i
    },
    {
      tryCatch(carry <- if (L()) stop("no") else i, error = function(e) NULL)
      out[i] <- carry
    },
    {
      if (L()) k <- k + 1
      out[i] <- k
    },
    {
      hits <- hits + 1L
      if (hits > 2) next
    }
  )
}

loop_setup <- quote({
  x <- c(3, -1, 2, 4.5, 0, 1)
  out <- spots <- numeric(6)
  own <- 1:6
  flags <- rep(NA, 6)
  grown <- kept <- rows <- columns <- packed <- NULL
  m <- matrix(0L, 6, 2, dimnames = list(NULL, c("p", "q")))
  wide <- matrix(NA, 2, 6)
  cube <- array(0, c(6, 2, 2))
  res <- bag <- list()
  d <- data.frame(x = 6:1, y = 0, label = "none")
  frame <- data.frame()
  s <- list(p = numeric(6), last = NA)
  total <- k <- carry <- 0
  hits <- 0L
  sums <- fixed <- c(one = 0, two = 0)
  top <- -Inf
  counts <- integer(3)
  pad <- numeric(3)
  scaled <- function(z) z * a
  peek <- function() out[1]
  bump <- function() carry <<- carry + 1
  box <- list(peek = function() sum(out))
})

# "right", "refused", or what is wrong with the loop of this seed.
check_random_loop <- function(seed) {
  problems <- loop_differences(withr::with_seed(seed, random_loop(seed %% 3 == 0)), loop_setup)
  if (length(problems) == 0) return("right")
  if (problems[1] == "refused") problems else paste0("seed ", seed, ": ", substr(problems[1], 1, 300))
}
