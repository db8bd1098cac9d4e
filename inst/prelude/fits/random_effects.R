# The penalised least squares under mixed models, in the terms of Bates, Maechler, Bolker and Walker (2015), Journal of
# Statistical Software 67(1). The effects of a term, for one level of its grouping, are lambda times spherical ones.
#
# The terms of the grouping with most levels are the *main* ones. Their equations are a block for each level, and are
# eliminated one at a time. The effects of any other terms are `dense` columns beside the fixed effects.

# Each term has its columns z at unit size, the codes of its groups, and the places of its parameters in theta.
.random_terms <- function(frame) {
  n <- length(frame$kept)
  used <- 0L
  lapply(frame$plan$random, function(term) {
    design <- .design(term$plan, frame$variables, n)
    q <- .known(ncol(design$x), "the number of random effects")
    scales <- sqrt(colMeans(design$x^2))
    scales <- scales + (scales == 0)
    # A count that is known before the run gives the arrays known sizes.
    groups <- .in_r_if_known("known_groups", lapply(unname(frame$variables[term$groups]), .contents))
    codes <- if (is.null(groups)) .combined_codes(frame$variables[term$groups], n) else groups$codes
    count <- if (is.null(groups)) max(codes) else groups$count
    used <<- used + (q * (q + 1L)) %/% 2L
    list(
      z = design$x / .by_columns(scales, design$x), scales = scales, names = design$names, codes = codes, count = count,
      places = used - (q * (q + 1L)) %/% 2L + seq_len((q * (q + 1L)) %/% 2L), grouping = term$grouping,
      groups = unname(frame$variables[term$groups])
    )
  })
}

.lambda_of <- function(term, theta) {
  q <- ncol(term$z)
  i <- .recycle(seq_len(q), q * q)
  j <- .recycle(seq_len(q), q * q, q)
  .as_columns(.take(theta, term$places[[1L]] + pmax(i - j, 0L) + ((j - 1L) * (2L * q + 2L - j)) %/% 2L) * (i >= j), q,
              q)
}

.block_diagonal <- function(blocks) {
  Reduce(function(a, b) rbind(cbind(a, matrix(0, nrow(a), ncol(b))), cbind(matrix(0, nrow(b), ncol(a)), b)), blocks)
}

.random_design <- function(terms) {
  groupings <- .of_each(terms, function(term) term$grouping)
  most <- do.call(max, lapply(unname(terms), function(term) term$count))
  is_largest <- function(k) terms[[.known(.in_r("match", k, groupings))]]$count == most
  count <- .known(.in_r("max", groupings), "the groupings")
  # Any choice gives the same answer.
  chosen <- if (count == 1L || .assumed(is_largest(1L))) 1L else 2L + !(count == 2L || .assumed(is_largest(2L)))
  is_main <- .known(groupings == chosen)
  main <- unname(terms[is_main])
  others <- unname(terms[!is_main])
  spread <- function(term) {
    q <- ncol(term$z)
    columns <- seq_len(q * term$count) - 1L
    term$z[, columns %% q + 1L, drop = FALSE] * outer(term$codes, columns %/% q + 1L, "==")
  }
  list(
    terms = terms, is_main = is_main, z = do.call(cbind, lapply(main, function(term) term$z)), codes = main[[1L]]$codes,
    count = main[[1L]]$count, dense = if (length(others) > 0L) do.call(cbind, lapply(others, spread))
  )
}

# The lambda of one main level, and the matrix that takes the dense spherical effects, and `more` columns, to theirs.
.factors <- function(design, theta, more) {
  others <- unname(design$terms[!design$is_main])
  repeated <- lapply(others, function(term) kronecker(diag(1, term$count), .lambda_of(term, theta)))
  list(
    main = .block_diagonal(lapply(unname(design$terms[design$is_main]), .lambda_of, theta)),
    dense = if (length(others) > 0L) .block_diagonal(c(repeated, list(diag(1, more))))
  )
}

# The weighted cross-products of w, and a column for each main level with those of z and (z, w) over its rows.
.cross_products <- function(design, columns, weights) {
  w <- if (is.null(design$dense)) columns else cbind(design$dense, columns)
  both <- cbind(design$z, w)
  blocks <- matrix(0, ncol(design$z) * ncol(both), design$count)
  for (i in seq_len(nrow(w))) {
    level <- design$codes[[i]]
    blocks[, level] <- blocks[, level] + .bare(outer(design$z[i, ] * weights[[i]], both[i, ]))
  }
  list(blocks = blocks, whole = crossprod(w * weights, w), penalised = ncol(w) - ncol(columns))
}

# A main level's Cholesky factor, and its rows of the whole factor under w.
.eliminated_level <- function(products, lambda, level) {
  q <- nrow(lambda)
  k <- nrow(products$whole)
  block <- products$blocks[, level]
  root <- .cholesky(crossprod(lambda, .as_columns(.take(block, seq_len(q * q)), q, q) %*% lambda) + diag(1, q))
  rows <- crossprod(lambda, .as_columns(.take(block, q * q + seq_len(q * k)), q, k))
  list(root = root, rows = .substitute(root, rows, transposed = TRUE))
}

# The Cholesky factor of what the main effects leave, and the log determinant of all the random effects' equations. The
# last column is the response, so the last pivot is the root of the penalised sum of squares, plus `floor`.
.eliminated <- function(products, factors, floor = 0) {
  left <- products$whole
  log_determinant <- 0
  for (level in seq_len(ncol(products$blocks))) {
    part <- .eliminated_level(products, factors$main, level)
    left <- left - crossprod(part$rows)
    log_determinant <- log_determinant + 2 * log(prod(.diagonal(part$root)))
  }
  k <- nrow(left)
  is_penalised <- seq_len(k) <= products$penalised
  if (!is.null(factors$dense)) left <- crossprod(factors$dense, left %*% factors$dense)
  root <- .cholesky(left + diag(is_penalised + floor * (seq_len(k) == k), k))
  list(root = root, log_determinant = log_determinant + 2 * sum(log(.pick(is_penalised, .diagonal(root), 1))))
}

# The spherical effects, as a column for each main level and a vector of the dense ones, and the fixed effects.
.solved_effects <- function(products, factors, root) {
  k <- nrow(root)
  solution <- .bare(.substitute(root, .as_columns(-root[k, k] * (seq_len(k) == k), k, 1L), upper = TRUE))
  of_columns <- if (is.null(factors$dense)) solution else .combination(factors$dense, solution)
  main <- matrix(0, nrow(factors$main), ncol(products$blocks))
  for (level in seq_len(ncol(main))) {
    part <- .eliminated_level(products, factors$main, level)
    main[, level] <- -.substitute(part$root, part$rows %*% .as_columns(of_columns, k, 1L), upper = TRUE)
  }
  m <- products$penalised
  list(main = main, dense = .take(solution, seq_len(m)), fixed = .take(solution, m + seq_len(k - m - 1L)))
}

.dense_effects <- function(factors, effects) {
  m <- length(effects$dense)
  .combination(factors$dense[seq_len(m), seq_len(m), drop = FALSE], effects$dense)
}

.random_predictor <- function(design, factors, effects) {
  main <- .term_predictor(design$z, t(factors$main %*% effects$main), design$codes)
  if (is.null(design$dense)) main else main + .combination(design$dense, .dense_effects(factors, effects))
}

# For each term, a row of effects for each level, in the units of its own columns.
.effects_by_term <- function(design, factors, effects) {
  main <- factors$main %*% effects$main
  rows <- cells <- 0L
  .unroll(length(design$terms), function(k) {
    term <- design$terms[[k]]
    q <- ncol(term$z)
    if (design$is_main[[k]]) rows <<- rows + q else cells <<- cells + q * term$count
    values <- if (design$is_main[[k]]) main[rows - q + seq_len(q), , drop = FALSE] else
      .as_columns(.take(.dense_effects(factors, effects), cells - q * term$count + seq_len(q * term$count)), q,
                  term$count)
    t(values / term$scales)
  })
}

# What the effects of a term add to each row.
.term_predictor <- function(z, effects, codes) rowSums(z * .take_rows(effects, codes))
.own_columns <- function(term) term$z * .by_columns(term$scales, term$z)

# A row of each group.
.first_rows <- function(term) match(seq_len(term$count), term$codes)

.level_labels <- function(term, sep = ":", groups = term$groups) {
  .on_demand(term$count, {
    do.call(paste, c(lapply(groups, function(x) as.character(x[.first_rows(term)])), list(sep = sep)))
  })
}

# The criterion is the same if a column of lambda changes sign, so it is minimised without bounds, from the identity.
# The parameters are those of theta, in `units` of about their standard errors, and then `more`.
.variance_search <- function(terms, criterion, more = NULL) {
  is_diagonal <- .of_each(terms, function(term) {
    .recycle(diag(1, ncol(term$z))[lower.tri(diag(1, ncol(term$z)), TRUE)], length(term$places))
  })
  units <- c(.of_each(terms, function(term) .recycle(1 / sqrt(term$count), length(term$places))),
             .recycle(1, length(more)))
  probe <- .prober(function(x) criterion(x * units), NULL, function(x) 1e-4 * pmax(abs(x), 1), FALSE)
  is_scale <- c(is_diagonal, .recycle(0, length(more))) == 1
  best <- list(x = c(is_diagonal, more) / units, value = Inf)
  start <- best$x
  is_first <- TRUE
  # The criterion is even in a scale, and so flat at zero even where it falls beyond. A search that ends there gets a
  # second start.
  repeat {
    found <- .variable_metric(probe, start, list(maxit = 1000L, abstol = -Inf, reltol = 1e-14))
    if (is_first || found$value < best$value - 1e-9) best <- list(x = .bare(found$x), value = found$value)
    is_flat <- is_scale & abs(best$x) < 0.01
    if (.usually(!is_first || !any(is_flat))) break
    is_first <- FALSE
    start <- .pick(is_flat, 0.5, best$x) + 0
  }
  list(x = best$x * units, value = best$value, units = units)
}

# A term's lambda in the units of its own columns, with no diagonal entry below zero. One that is all but zero becomes
# so.
.reported_lambda <- function(term, theta) {
  lambda <- .lambda_of(term, theta)
  lambda <- lambda * .by_columns(1 - 2 * (.diagonal(lambda) < 0), lambda)
  lambda * (abs(lambda) > 1e-5) / term$scales
}

# The second derivatives of the first of f's values and the first derivatives of all, by central differences.
.central_differences <- function(f, x, steps, size) {
  .before_loops(steps)
  p <- length(x)
  hessian <- matrix(0, p, p)
  slopes <- matrix(0, size, p)
  for (k in seq_len(4L * p * p) - 1L) {
    i <- k %/% 4L %% p + 1L
    j <- k %/% (4L * p) + 1L
    if (i < j) next
    signs <- 1 - 2 * c(k %% 2L, k %/% 2L %% 2L)
    values <- f(x + steps * (signs[[1L]] * (seq_len(p) == i) + signs[[2L]] * (seq_len(p) == j)))
    hessian[i, j] <- hessian[j, i] <- hessian[i, j] + prod(signs) * values[[1L]] / (4 * steps[[i]] * steps[[j]])
    if (i == j) slopes[, i] <- slopes[, i] + values * sum(signs) / (8 * steps[[i]])
  }
  list(hessian = hessian, slopes = slopes)
}
