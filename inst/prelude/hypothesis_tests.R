# Classical tests. Fields that are not read cost nothing, provided that they can raise no error or warning.

t.test <- function(x, y = NULL, alternative = "two.sided", mu = 0, paired = FALSE, var.equal = FALSE,
                   conf.level = 0.95) {
  alternative <- .choice(alternative, "two.sided", "less", "greater")
  if (length(mu) != 1L || is.na(mu)) stop("'mu' must be a single number")
  .check_level(conf.level)
  if (paired && is.null(y)) stop("'y' is missing for paired test")
  if (paired && length(x) != length(y)) stop("not all arguments have the same length")
  test <- if (paired) {
    .one_mean(.numbers(x) - .numbers(y), "mean difference", "mean difference", "Paired t-test")
  } else if (is.null(y)) {
    .one_mean(.numbers(x), "mean of x", "mean", "One Sample t-test")
  } else {
    .two_means(.numbers(x), .numbers(y), var.equal)
  }
  if (test$stderr < 10 * 2^-52 * max(abs(test$estimate))) stop("data are essentially constant")

  t <- (test$effect - mu) / test$stderr
  student <- function(p) .quiet_library("qt", p, test$df, lower.tail = TRUE, log.p = FALSE)
  margins <- .margins(student, alternative, conf.level)
  .omits("conf.level")
  .record("htest",
    statistic = setNames(t, "t"), parameter = c(df = test$df),
    p.value = .symmetric_p_value(function(q) pt(q, test$df), t, alternative),
    conf.int = .bare(mu + (t + margins) * test$stderr), estimate = test$estimate,
    null.value = setNames(mu, test$null_name), stderr = test$stderr, alternative = alternative, method = test$method
  )
}

t.test.formula <- function(formula, data = list(), alternative = "two.sided", mu = 0, var.equal = FALSE,
                           conf.level = 0.95) {
  sides <- .in_r("sides_of", formula, .otherwise = "the formula must be known before the run")
  if (!sides$is_simple) .refuse("the formula must be `response ~ group`")
  y <- .numbers(.among(data, sides$left))
  groups <- .among(data, sides$right)
  if (is.character(groups)) groups <- factor(groups)
  if (.na_policy(NULL, data) == "na.fail" && (anyNA(y) || anyNA(groups))) stop("missing values in object")
  if (is.factor(groups)) groups <- .without_na_level(groups)
  if (!.likely(length(groups) == length(y))) .refuse("the formula must give a group for each value")
  key <- .pick(is.na(y), NA_real_, .sort_key(groups))
  ends <- range(key, na.rm = TRUE)
  if (ends[[1L]] >= ends[[2L]] || any(key > ends[[1L]] & key < ends[[2L]], na.rm = TRUE)) {
    stop("grouping factor must have exactly 2 levels")
  }
  member <- function(k) .pick(key == ends[[k]], y, NA_real_)
  test <- .parts(t.test(member(1L), member(2L), alternative, mu, FALSE, var.equal, conf.level))
  unknown <- "this name would be made from the groups; use unname()"
  names(test$estimate) <- if (is.factor(groups)) .prefixed("mean in group ", .take(levels(groups), ends), 2L) else
    .unknown_names(2L, unknown)
  names(test$null.value) <- .unknown_names(1L, unknown)
  .instance("record", test, "htest")
}

.check_level <- function(level) {
  if (length(level) != 1L || !isTRUE(level >= 0 && level <= 1)) {
    stop("'conf.level' must be a single number between 0 and 1")
  }
}

# Of the values that are not NA, without copying them.
.moments <- function(x) {
  n <- sum(!is.na(x))
  mean <- .mean(x, TRUE)
  list(n = n, mean = mean, squares = sum(.pick(is.na(x), 0, (x - mean)^2)))
}

.one_mean <- function(x, estimate_name, null_name, method) {
  x <- .moments(x)
  if (x$n < 2L) stop("not enough 'x' observations")
  list(
    effect = x$mean, stderr = sqrt(x$squares / (x$n - 1) / x$n), df = x$n - 1,
    estimate = setNames(x$mean, estimate_name), null_name = null_name, method = method
  )
}

.two_means <- function(x, y, pooled) {
  x <- .moments(x)
  y <- .moments(y)
  if (x$n < 2L - pooled) stop("not enough 'x' observations")
  if (y$n < 2L - pooled) stop("not enough 'y' observations")
  if (pooled) {
    df <- x$n - 2 + y$n
    if (df < 1) stop("not enough observations")
    variance <- (x$squares + y$squares) / df * (1 / x$n + 1 / y$n)
  } else {
    of_x <- x$squares / (x$n - 1) / x$n
    of_y <- y$squares / (y$n - 1) / y$n
    variance <- of_x + of_y
    df <- variance^2 / (of_x^2 / (x$n - 1) + of_y^2 / (y$n - 1))
  }
  list(
    effect = x$mean - y$mean, stderr = sqrt(variance), df = df,
    estimate = c("mean of x" = x$mean, "mean of y" = y$mean), null_name = "difference in means",
    method = if (pooled) " Two Sample t-test" else "Welch Two Sample t-test"
  )
}

.symmetric_p_value <- function(distribution, statistic, alternative) {
  tail <- distribution(switch(alternative, less = statistic, greater = -statistic, -abs(statistic)))
  if (alternative == "two.sided") 2 * tail else tail
}

# The ends of a confidence interval, in standard errors from the estimate.
.margins <- function(quantile, alternative, level) {
  reach <- quantile(if (alternative == "two.sided") 1 - (1 - level[[1L]]) / 2 else level[[1L]])
  c(if (alternative == "less") -Inf else -reach, if (alternative == "greater") Inf else reach)
}

cor.test <- function(x, y, alternative = "two.sided", method = "pearson", exact = NULL, conf.level = 0.95,
                     continuity = FALSE) {
  alternative <- .choice(alternative, "two.sided", "less", "greater")
  method <- .choice(method, "pearson", "kendall", "spearman")
  if (!is.numeric(x)) stop("'x' must be a numeric vector")
  if (!is.numeric(y)) stop("'y' must be a numeric vector")
  if (length(x) != length(y)) stop("'x' and 'y' must have the same length")
  x <- .numbers(x)
  y <- .numbers(y)
  if (!.likely(!anyNA(x) && !anyNA(y))) {
    complete <- !is.na(x) & !is.na(y)
    x <- x[complete]
    y <- y[complete]
  }
  if (length(x) < 2L + (method == "pearson")) stop("not enough finite observations")
  switch(method,
    pearson = .pearson_test(x, y, alternative, conf.level),
    kendall = .kendall_test(x, y, alternative, if (is.null(exact)) length(x) < 50L else exact, continuity),
    .spearman_test(x, y, alternative, is.null(exact) || exact, continuity)
  )
}

.pearson_test <- function(x, y, alternative, level) {
  n <- length(x)
  r <- cor(x, y)
  t <- sqrt(n - 2) * r / sqrt(1 - r^2)
  p <- .symmetric_p_value(function(q) pt(q, n - 2), t, alternative)
  .check_level(level)
  normal <- function(p) .quiet_library("qnorm", p, 0, 1, lower.tail = TRUE, log.p = FALSE)
  margins <- .margins(normal, alternative, level)
  ends <- .pick(is.infinite(margins), margins, atanh(r) + margins / sqrt(n - 3))
  .record("htest",
    statistic = c(t = t), parameter = c(df = n - 2L), p.value = p, estimate = c(cor = r),
    null.value = c(correlation = 0), alternative = alternative, method = "Pearson's product-moment correlation",
    conf.int = if (.likely(n > 3L) || n > 3L) tanh(ends)
  )
}

# `at_most` is the distribution function of a count that is symmetric about half of `largest`.
.count_p_value <- function(at_most, count, largest, alternative) {
  tail <- at_most(switch(alternative, less = count, greater = largest - count, min(count, largest - count)))
  if (alternative == "two.sided") min(2 * tail, 1) else tail
}

# How many others each value is tied with.
.ties <- function(x) rank(x, ties.method = "max") - rank(x, ties.method = "min") + 0

.kendall_test <- function(x, y, alternative, exact, continuity) {
  n <- as.double(length(x))
  pairs <- n * (n - 1) / 2
  tau <- cor(x, y, method = "kendall")
  tied_x <- .ties(x)
  tied_y <- .ties(y)
  has_ties <- any(tied_x > 0 | tied_y > 0)
  if (is.na(tau)) {
    statistic <- c(T = NA_real_)
    p <- NA_real_
  } else if (exact && !has_ties) {
    statistic <- c(T = round((tau + 1) * pairs / 2))
    p <- .count_p_value(function(q) .at_most_inversions(q, n), statistic[[1L]], pairs, alternative)
  } else {
    if (exact) warning("Cannot compute exact p-value with ties")
    # Kendall (1970), Rank Correlation Methods, equation 4.3. A sum over groups of ties is one over their members.
    score <- tau * sqrt((pairs - sum(tied_x) / 2) * (pairs - sum(tied_y) / 2))
    spread <- function(tied) sum(tied * (2 * tied + 7))
    variance <- (2 * pairs * (2 * n + 5) - spread(tied_x) - spread(tied_y)) / 18 +
      sum(tied_x) * sum(tied_y) / (4 * pairs) +
      sum(tied_x * (tied_x - 1)) * sum(tied_y * (tied_y - 1)) / (18 * pairs * (n - 2))
    statistic <- c(z = (if (continuity) sign(score) * (abs(score) - 1) else score) / sqrt(variance))
    p <- .symmetric_p_value(pnorm, statistic[[1L]], alternative)
  }
  .record("htest",
    statistic = statistic, p.value = p, estimate = c(tau = tau), null.value = c(tau = 0), alternative = alternative,
    method = "Kendall's rank correlation tau"
  )
}

# The share of permutations of n things with at most q inversions. The mth thing adds from 0 to m - 1, all as likely.
.at_most_inversions <- function(q, n) {
  at_most <- rep_len(1, q + 1)
  for (m in seq_len(n)) {
    at_most <- cumsum(at_most)
    for (k in rev(m + seq_len(max(q + 1 - m, 0)))) at_most[[k]] <- at_most[[k]] - at_most[[k - m]]
    at_most <- at_most / m
  }
  at_most[[q + 1]]
}

.spearman_test <- function(x, y, alternative, exact, continuity) {
  n <- as.double(length(x))
  rho <- cor(x, y, method = "spearman")
  middle <- (n^3 - n) / 6
  s <- middle * (1 - rho)
  if (is.na(rho)) {
    p <- NA_real_
  } else {
    if (exact && any(.ties(x) > 0 | .ties(y) > 0)) {
      warning("Cannot compute exact p-value with ties")
      exact <- FALSE
    }
    if (exact && n <= 1290) {
      # S falls as the correlation rises, so its complement is the count.
      p <- .count_p_value(function(q) .at_most_displacement(q, n), round(2 * middle - s), 2 * middle, alternative)
    } else {
      r <- 1 - s / (middle + continuity)
      t <- r / sqrt((1 - r^2) / (n - 2))
      side <- if (alternative != "two.sided") alternative else if (s > middle) "less" else "greater"
      p <- min((1 + (alternative == "two.sided")) * pt(if (side == "less") t else -t, n - 2), 1)
    }
  }
  .record("htest",
    statistic = c(S = s), p.value = p, estimate = c(rho = rho), null.value = c(rho = 0), alternative = alternative,
    method = "Spearman's rank correlation rho"
  )
}

# The share of permutations whose squared displacements add up to at most s. Like R, it counts them for up to nine
# things, and otherwise takes the Edgeworth series of Best and Roberts (1975), algorithm AS 89.
.at_most_displacement <- function(s, n) {
  if (s >= (n^3 - n) / 3) return(1)
  if (n <= 9) return(.count_displacements(s, n))
  b <- 1 / n
  x <- (6 * (s + 1) * b / (n^2 - 1) - 1) * sqrt(n - 1)
  y <- x^2
  third <- 0.0072 - 0.0831 * b + y * b * (0.0131 - 0.00046 * y)
  second <- -0.0758 + b * (0.1033 + 0.3932 * b) - y * b * (0.0879 + 0.0151 * b - y * third)
  correction <- x * b * (0.2274 + b * (0.2531 + 0.1745 * b) + y * second)
  min(max(pnorm(x) - correction / exp(y / 2), 0), 1)
}

# Each permutation is one swap from the last (Heap, 1963).
.count_displacements <- function(s, n) {
  order <- seq_len(9L)
  swaps <- integer(9L)
  total <- 0L
  seen <- within <- 1
  k <- 2L
  while (k <= n) {
    if (swaps[[k]] == k - 1L) {
      swaps[[k]] <- 0L
      k <- k + 1L
      next
    }
    swaps[[k]] <- swaps[[k]] + 1L
    other <- if (k %% 2L == 0L) swaps[[k]] else 1L
    held <- order[[k]]
    total <- total + 2L * (k - other) * (held - order[[other]])
    order[[k]] <- order[[other]]
    order[[other]] <- held
    seen <- seen + 1
    within <- within + (total <= s)
    k <- 2L
  }
  within / seen
}
