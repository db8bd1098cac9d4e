# Survival times, from Therneau and Grambsch (2000), Modeling Survival Data, chapters 2 and 3.

`survival::Surv` <- function(time, time2, event, type) {
  has_entry <- !missing(time2) && !missing(event)
  kind <- if (has_entry) "counting" else "right"
  if (!missing(type) && type != kind) .refuse("Surv() takes right-censored times, or `(start, stop]`, on the device")
  if (!is.numeric(time) || (has_entry && !is.numeric(time2))) stop("Time variable is not numeric")
  status <- if (!missing(event)) event else if (!missing(time2)) time2 else .recycle(1, length(time))
  if (is.factor(status)) .refuse("Surv() takes no factor of states on the device")
  if (has_entry && length(time2) != length(time)) stop("Start and stop are different lengths")
  if (length(status) != length(time)) stop("Time and status are different lengths")
  times <- .numbers(time)
  if (has_entry) {
    is_empty <- (times >= .numbers(time2)) %in% TRUE
    if (any(is_empty)) warning("Stop time must be > start time, NA created")
    times <- c(.pick(is_empty, NA_real_, times), .numbers(time2))
  }
  status <- .numbers(status)
  status <- status - (max(status, 0, na.rm = TRUE) == 2)
  is_invalid <- !is.na(status) & status != 0 & status != 1
  if (any(is_invalid)) warning("Invalid status value, converted to NA")
  columns <- c(if (has_entry) c("start", "stop") else "time", "status")
  cells <- c(times, .pick(is_invalid, NA_real_, status))
  .object(.with_axes(cells, c(length(time), length(columns)), list(NULL, columns)), list(type = kind), "Surv")
}

# Its method takes it as it is, whether we or survival made it.
.as_record.Surv <- identity

`survival::[.Surv` <- function(x, i, j, drop = TRUE) {
  cells <- .contents(x)
  if (!missing(i)) cells <- cells[i, , drop = FALSE]
  if (missing(j)) .with_part(x, ".data", cells) else cells[, j, drop = drop]
}

# A frame with its `time` and `status`, and the times of `entry` if it has any.
.survival_frame <- function(formula, data, extras, subset, na_action, finish) {
  .model_frame(formula, data, extras, subset, na_action, planner = "plan_survival", finish = function(frame) {
    if (is.null(frame$censoring)) stop("Response must be a survival object")
    has_entry <- .known(frame$censoring == "counting")
    if (frame$censoring != "right" && !has_entry) .refuse("only right-censored times are supported on the device")
    if (length(frame$kept) == 0L) stop("No (non-missing) observations")
    column <- function(k) .bare(frame$response[, k + has_entry])
    finish(c(frame, list(entry = if (has_entry) column(0L), time = column(1L), status = column(2L))))
  })
}

# The numbers from 1 of the combinations of some variables, of which the last changes fastest.
.combined_codes <- function(variables, n) {
  if (length(variables) == 0L) return(.recycle(1L, n))
  Reduce(function(a, b) .dense_codes(as.double(a) * n + b), lapply(unname(variables), .dense_codes))
}

# The rows in order of stratum and `time`, and in that order whether each is the last of its stratum, and of its time.
# Times that differ only by rounding are tied.
.risk_order <- function(time, strata) {
  at <- if (is.null(strata)) .order(time) else order(strata, time)
  n <- length(at)
  gaps <- function(x) .take(x, .take(at, pmin(seq_len(n) + 1L, n))) - .take(x, at)
  ends_stratum <- seq_len(n) == n | if (is.null(strata)) FALSE else gaps(strata) != 0L
  tolerance <- 2^-26 * max(sum(.pick(is.finite(time), abs(time), 0)) / n, 1)
  list(at = at, tolerance = tolerance, ends_stratum = ends_stratum,
       ends_time = ends_stratum | (!is.na(gaps(time)) & gaps(time) > tolerance))
}

.strata_of <- function(frame) {
  if (length(frame$plan$strata) > 0L) .combined_codes(frame$variables[frame$plan$strata], length(frame$time))
}

.groups_of <- function(frame) {
  if (!is.null(frame$offset) || !is.null(frame$entry) || length(frame$plan$cluster) > 0L) {
    .refuse("only coxph() takes an offset, clusters or times of entry on the device")
  }
  .combined_codes(frame$variables[frame$plan$groups], length(frame$time))
}

# The weights are those of Harrington and Fleming (1982).
`survival::survdiff` <- function(formula, data = NULL, subset, na.action, rho = 0) {
  .survival_frame(formula, data, list(), .quoted(subset), if (!missing(na.action)) list(na.action), function(frame) {
    if (length(frame$plan$groups) == 0L) stop("No groups to test")
    strata <- .strata_of(frame)
    groups <- .groups_of(frame)
    k <- max(groups)
    if (k < 2L) stop("There is only 1 group")
    sums <- .log_rank(.risk_order(frame$time, strata), frame$status, groups, k, strata, rho)
    by_stratum <- function(values) {
      if (is.null(strata) || (!.assumed(ncol(values) > 1L) && ncol(values) == 1L)) .bare(values) else values
    }
    is_used <- rowSums(sums$expected) > 0
    if (!any(is_used)) warning("NaNs produced")
    is_free <- is_used & cumsum(is_used) > 1L
    excess <- (rowSums(sums$observed) - rowSums(sums$expected)) * is_free
    root <- .cholesky(sums$variance * outer(is_free, is_free) + diag(as.double(!is_free), k))
    if (.first_zero_pivot(root, or_missing = TRUE) > 0L) stop("Lapack routine dgesv: system is exactly singular")
    statistic <- sum(excess * .solve_positive(root, excess))
    .record("survdiff",
      obs = by_stratum(sums$observed), exp = by_stratum(sums$expected), var = sums$variance,
      chisq = statistic, pvalue = .chisq_tail(statistic, sum(is_used) - 1L),
      n = .counts_by_group(frame, groups, groups)
    )
  })
}

# How often each group is among the `codes`, with names such as "arm=1".
.counts_by_group <- function(frame, groups, codes) {
  count <- max(groups)
  variables <- frame$variables[frame$plan$groups]
  setNames(tabulate(codes, count), .on_demand(count, {
    if (length(variables) > 1L) .unknown_names(count, "groups of several variables are not named; use as.vector()") else
      paste0(names(variables), "=", as.character(variables[[1L]][match(seq_len(count), groups)]))
  }))
}

.log_rank <- function(rows, status, groups, k, strata, rho) {
  .before_loops(rows, status)
  observed <- expected <- matrix(0, k, if (is.null(strata)) 1L else max(strata))
  at_risk <- leaving <- deaths <- numeric(k)
  variance <- matrix(0, k, k)
  survival <- 1
  for (i in seq_along(rows$at)) {
    row <- rows$at[[i]]
    if (i == 1L || rows$ends_stratum[[i - 1L]]) {
      at_risk <- as.double(tabulate(if (is.null(strata)) groups else groups * (strata == strata[[row]]), k))
      survival <- 1
    }
    leaving[[groups[[row]]]] <- leaving[[groups[[row]]]] + 1
    deaths[[groups[[row]]]] <- deaths[[groups[[row]]]] + status[[row]]
    if (!rows$ends_time[[i]]) next
    d <- sum(deaths)
    n <- sum(at_risk)
    if (d > 0) {
      weight <- survival^rho
      shares <- at_risk / n
      own <- if (is.null(strata)) 1L else strata[[row]]
      observed[, own] <- observed[, own] + weight * deaths
      expected[, own] <- expected[, own] + weight * d * shares
      if (n > 1) variance <- variance + weight^2 * d * (n - d) / (n - 1) * (diag(shares, k) - outer(shares, shares))
      survival <- survival * (n - d) / n
    }
    at_risk <- at_risk - leaving
    leaving <- deaths <- numeric(k)
  }
  list(observed = observed, expected = expected, variance = variance)
}
