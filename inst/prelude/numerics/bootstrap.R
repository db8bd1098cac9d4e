# The bootstrap and its intervals, from Davison and Hinkley (1997), Bootstrap Methods and their Application.

`boot::boot` <- function(data, statistic, R, sim = "ordinary", stype = "i", strata = NULL, L, m, weights,
                         ran.gen = function(d, p) d, mle = NULL, simple, ..., parallel, ncpus, cl) {
  if ((sim != "ordinary" && sim != "parametric") || stype != "i" || !missing(m) || !missing(weights)) {
    .refuse("boot() has the ordinary and parametric bootstraps on the device, with no `stype`, `m` or `weights`")
  }
  .before_loops(...)
  n <- NROW(data)
  if (n == 0L) stop("no data in call to 'boot'")
  # The first column is the data as they are, so that the statistic is compiled once.
  indices <- if (sim == "ordinary") .as_columns(c(seq_len(n), .resampled_rows(n, R, strata)), n, R + 1L)
  values <- sapply(seq_len(R + 1L), function(r) {
    0 + if (is.null(indices)) statistic(if (r > 1L) ran.gen(data, mle) else data, ...) else
      statistic(data, indices[, r], ...)
  })
  t0 <- if (is.matrix(values)) values[, 1L] else values[1L]
  t <- t(.as_columns(.bare(values), length(t0), R + 1L))[-1L, , drop = FALSE]
  .record("boot", t0 = t0, t = t, R = R, data = data, .indices = if (is.null(strata)) indices[, -1L, drop = FALSE])
}

# A column for each resample. Each row is replaced by one of its own stratum.
.resampled_rows <- function(n, count, strata) {
  if (is.null(strata)) return(t(.as_columns(sample.int(n, n * count, TRUE), count, n)))
  if (length(strata) != n) stop("'strata' must have a value for each row")
  codes <- .dense_codes(strata)
  rows <- matrix(seq_len(n), n, count)
  for (stratum in seq_len(max(codes))) {
    own <- which(codes == stratum)
    if (length(own) > 1L) {
      rows[own, ] <- t(.as_columns(.take(own, sample.int(length(own), length(own) * count, TRUE)), count, length(own)))
    }
  }
  rows
}

`boot::boot.ci` <- function(boot.out, conf = 0.95, type = "all", index = seq_len(min(2L, length(boot.out$t0)))) {
  if (.representation(boot.out) != "record") .refuse("boot.ci() takes only what boot() gives in the function")
  if (!.likely(length(conf) == 1L)) .refuse("boot.ci() takes one `conf`")
  wants <- function(name) .in_r("wants_interval", type, name, .otherwise = "`type` must be known before the run")
  has_variances <- wants("stud") && .known(length(index) > 1L, "the length of the statistic")
  if (wants("stud") && !has_variances) warning("bootstrap variances needed for studentized intervals")
  t0 <- boot.out$t0[index[[1L]]]
  is_finite <- is.finite(boot.out$t[, index[[1L]]])
  if (has_variances) is_finite <- is_finite & is.finite(boot.out$t[, index[[2L]]])
  t <- .where(boot.out$t[, index[[1L]]], is_finite)
  if (!.likely(!all(abs(t - .mean(t)) < min(1e-8, .mean(t) / 1e6)))) {
    .refuse("boot.ci() needs values that are not all equal")
  }
  levels <- (1 + c(-conf, conf)) / 2
  row <- function(...) {
    .with_axes(c(conf, ...), c(1L, length(c(...)) + 1L), list(NULL, c("conf", character(length(c(...))))))
  }
  percentiles <- function(levels, transform = identity, values = t) {
    found <- .normal_interpolation(sort(values), levels)
    row(found$ranks, transform(found$values))
  }
  fields <- list(R = length(t), t0 = t0)
  if (wants("norm")) {
    fields$normal <- row(2 * t0[[1L]] - .mean(t) + qnorm(levels) * sd(t))
    rownames(fields$normal) <- names(t0)
  }
  if (has_variances) {
    pivots <- (t - t0[[1L]]) / sqrt(.where(boot.out$t[, index[[2L]]], is_finite))
    fields$student <- percentiles(rev(levels), function(z) t0[[1L]] - sqrt(boot.out$t0[[index[[2L]]]]) * z,
                                  .where(pivots, is.finite(pivots)))
  }
  if (wants("basic")) fields$basic <- percentiles(rev(levels), function(values) 2 * t0[[1L]] - values)
  if (wants("perc")) fields$percent <- percentiles(levels)
  if (wants("bca")) {
    if (is.null(.parts(boot.out)$.indices)) .refuse("BCa intervals need the ordinary bootstrap, with no strata")
    fields$bca <- percentiles(.adjusted_levels(levels, t, t0[[1L]], boot.out$.indices[, is_finite, drop = FALSE]))
  }
  .instance("record", fields, "bootci")
}

# Their equation 5.8.
.normal_interpolation <- function(sorted, levels) {
  count <- length(sorted)
  ranks <- (count + 1) * levels
  if (!all(ranks > 1 & ranks < count)) warning("extreme order statistics used as endpoints")
  k <- pmin(pmax(trunc(ranks), 1), count)
  above <- pmin(k + 1, count)
  share <- (qnorm(levels) - qnorm(k / (count + 1))) / (qnorm(above / (count + 1)) - qnorm(k / (count + 1)))
  list(ranks = round(ranks, 2),
       values = sorted[k] + .pick(ranks <= k | k == count, 0, share * (sorted[above] - sorted[k])))
}

# Equation 5.21, with the influence of each row from a regression on how often it was drawn (section 2.7.4).
.adjusted_levels <- function(levels, t, t0, indices) {
  bias <- qnorm(mean(t < t0))
  if (!is.finite(bias)) stop("estimated adjustment 'w' is infinite")
  n <- nrow(indices)
  counts <- tabulate(.by_columns(seq_along(t), indices) + (.bare(indices) - 1L) * length(t), length(indices))
  influence <- .least_squares(.as_columns(as.double(counts), length(t), n), t - t0, 1e-11)$coefficients
  influence <- influence - .mean(influence)
  acceleration <- sum(influence^3) / (6 * sum(influence^2)^1.5)
  if (!is.finite(acceleration)) stop("estimated adjustment 'a' is NA")
  z <- bias + qnorm(levels)
  pnorm(bias + z / (1 - acceleration * z))
}
