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
    is_used <- sums$expected > 0
    if (!any(is_used)) warning("NaNs produced")
    is_free <- is_used & cumsum(is_used) > 1L
    excess <- (sums$observed - sums$expected) * is_free
    root <- .cholesky(sums$variance * outer(is_free, is_free) + diag(as.double(!is_free), k))
    if (.first_zero_pivot(root, or_missing = TRUE) > 0L) stop("Lapack routine dgesv: system is exactly singular")
    statistic <- sum(excess * .solve_positive(root, excess))
    .record("survdiff",
      obs = if (is.null(strata)) sums$observed, exp = if (is.null(strata)) sums$expected, var = sums$variance,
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
  observed <- expected <- at_risk <- leaving <- deaths <- numeric(k)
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
      observed <- observed + weight * deaths
      expected <- expected + weight * d * shares
      if (n > 1) variance <- variance + weight^2 * d * (n - d) / (n - 1) * (diag(shares, k) - outer(shares, shares))
      survival <- survival * (n - d) / n
    }
    at_risk <- at_risk - leaving
    leaving <- deaths <- numeric(k)
  }
  list(observed = observed, expected = expected, variance = variance)
}

# The estimate of Kaplan and Meier, with Greenwood's variance.
`survival::survfit.formula` <- function(formula, data = NULL, ..., subset, na.action, conf.int = 0.95,
                                        conf.type = "log") {
  if (...length() > 0L) .refuse("survfit() takes only `subset`, `na.action`, `conf.int` and `conf.type` on the device")
  .survival_frame(formula, data, list(), .quoted(subset), if (!missing(na.action)) list(na.action), function(frame) {
    if (length(frame$plan$strata) > 0L) .refuse("give survfit() its groups without strata()")
    groups <- .groups_of(frame)
    rows <- .risk_order(frame$time, groups)
    ends <- which(rows$ends_time)
    curve <- .take(groups, .take(rows$at, ends))
    sizes <- tabulate(groups, max(groups))
    leaving <- diff(c(0, ends))
    at_risk <- .take(cumsum(sizes), curve) - ends + leaving
    deaths <- diff(c(0, .take(cumsum(.take(frame$status, rows$at)), ends)))
    survival <- .running(1 - deaths / at_risk, curve, `*`)
    error <- sqrt(.running(deaths / (at_risk * (at_risk - deaths)), curve, `+`))
    fit <- .curves("survfit", sizes, curve, .take(frame$time, .take(rows$at, ends)), at_risk, deaths, leaving - deaths,
                   survival, error, .running(deaths / at_risk, curve, `+`), conf.int, conf.type)
    if (length(frame$plan$groups) > 0L) fit$strata <- .counts_by_group(frame, groups, curve)
    fit
  })
}

# `error` is that of the cumulative hazard.
.curves <- function(classes, sizes, curve, time, at_risk, deaths, censored, survival, error, hazard, level, type) {
  type <- .known(.choice(type, "log", "log-log", "plain", "none", "logit", "arcsin"), "`conf.type`")
  limits <- .optional(.survival_limits(survival, error, level, type))
  .record(classes,
    n = sizes, time = time, n.risk = at_risk, n.event = deaths, n.censor = censored, surv = survival, std.err = error,
    cumhaz = hazard, lower = limits$lower, upper = limits$upper, conf.int = level, .curve = curve
  )
}

.running <- function(values, curve, combine) {
  for (i in seq_len(length(values) - 1L)) {
    if (curve[[i + 1L]] == curve[[i]]) values[[i + 1L]] <- combine(values[[i]], values[[i + 1L]])
  }
  values
}

.survival_limits <- function(survival, error, level, type) {
  at <- function(z) {
    switch(type,
      log = .pick(survival == 0, NA_real_, pmin(survival * exp(z * error), 1)),
      plain = pmax(pmin(survival + z * error * survival, 1), 0),
      `log-log` = .pick(survival == 0 | survival == 1, NA_real_, survival^exp(z * error / log(survival))),
      .unknown_number("`conf.type` must be \"log\", \"log-log\" or \"plain\" for limits on the device") + survival
    )
  }
  list(lower = at(qnorm((1 - level) / 2)), upper = at(qnorm((1 + level) / 2)))
}

`survival::summary.survfit` <- function(object, times = NULL, ..., extend = FALSE) {
  if (...length() > 0L) .refuse("summary() of survfit() takes only `times` and `extend` on the device")
  curve <- object$.curve
  if (is.null(times)) {
    last <- following <- which(object$n.event > 0)
    time <- object$time[last]
    own <- curve[last]
  } else {
    time <- .recycle(sort(.numbers(times)), length(times) * length(object$n))
    own <- .recycle(seq_along(object$n), length(time), length(times))
    last <- vapply(seq_along(time), function(k) max(seq_along(curve) * (curve == own[[k]] & object$time <= time[[k]])),
                   0L)
    following <- vapply(seq_along(time), function(k) .first_where(curve == own[[k]] & object$time >= time[[k]]), 0L)
    is_shown <- extend | following <= length(curve)
    time <- time[is_shown]
    own <- own[is_shown]
    last <- last[is_shown]
    following <- pmin(following[is_shown], length(curve) + 1L)
  }
  at_last <- function(values, first) c(first, values)[last + 1L]
  since_before <- function(counts) {
    totals <- at_last(.running(counts, curve, `+`), 0)
    totals - c(0, totals)[seq_along(totals)] * (c(0L, own)[seq_along(own)] == own)
  }
  strata <- .parts(object)$strata
  .record("summary.survfit",
    n.event = .optional(since_before(object$n.event)), n.censor = .optional(since_before(object$n.censor)),
    strata = if (!is.null(strata)) .factor(own, names(strata)),
    n = object$n, time = time, n.risk = c(object$n.risk, 0)[following], surv = at_last(object$surv, 1),
    std.err = at_last(object$std.err * object$surv, 0), cumhaz = at_last(object$cumhaz, 0),
    lower = at_last(object$lower, 1), upper = at_last(object$upper, 1), table = .optional(.survival_table(object))
  )
}

# The mean is restricted to the last time of any curve.
.survival_table <- function(fit) {
  horizon <- max(fit$time)
  table <- t(sapply(seq_along(fit$n), function(k) {
    of <- function(values) values[fit$.curve == k]
    time <- of(fit$time)
    beyond <- rev(cumsum(rev(of(fit$surv) * diff(c(time, horizon)))))
    hazards <- of(.pick(fit$n.risk > fit$n.event, fit$n.event / (fit$n.risk * (fit$n.risk - fit$n.event)), 0))
    c(.recycle(as.double(fit$n[[k]]), 3L), sum(of(fit$n.event)), time[[1L]] + beyond[[1L]],
      sqrt(sum(beyond^2 * hazards)), .time_at(time, of(fit$surv), 0.5), .time_at(time, of(fit$lower), 0.5),
      .time_at(time, of(fit$upper), 0.5))
  }))
  limits <- .on_demand(2L, paste0(fit$conf.int, c("LCL", "UCL")))
  colnames(table) <- c("records", "n.max", "n.start", "events", "rmean", "se(rmean)", "median", limits)
  if (is.null(.parts(fit)$strata)) return(table[1L, ])
  rownames(table) <- names(fit$strata)
  table
}

# When a curve falls to `height`. Where it stays there, it is the middle of that stretch, which may last to `end`.
.time_at <- function(time, survival, height, end = NULL) {
  first <- .first_where(!is.na(survival) & survival < height + 2^-26)
  if (first > length(time)) return(NA_real_)
  if (abs(survival[[first]] - height) >= 2^-26) return(time[[first]])
  below <- .first_where(!is.na(survival) & survival < survival[[first]] & seq_along(time) > first)
  (time[[first]] + c(time, if (is.null(end)) time[[first]] else end)[[min(below, length(time) + 1L)]]) / 2
}

`survival::quantile.survfit` <- function(x, probs = c(0.25, 0.5, 0.75), conf.int = TRUE) {
  if (!.likely(all(probs > 0 & probs < 1))) .refuse("`probs` must be between 0 and 1")
  labels <- .on_demand(length(probs), .in_r("format", probs * 100, .otherwise = "`probs` must be known"))
  quantiles <- function(survival) {
    times <- vapply(seq_len(length(x$n) * length(probs)) - 1L, function(k) {
      is_own <- x$.curve == k %% length(x$n) + 1L
      height <- 1 - probs[[k %/% length(x$n) + 1L]]
      curve <- survival[is_own]
      # A limit may rise again, and R then takes the nearest value below.
      nearest <- max(.pick(curve < height + 2^-26, curve, 0), 0, na.rm = TRUE)
      is_before <- seq_along(curve) < .first_where(curve %in% nearest)
      .time_at(x$time[is_own], .pick(is_before, NA_real_, curve), height, max(x$time[is_own]))
    }, 0)
    if (is.null(.parts(x)$strata)) setNames(times, labels) else
      .with_axes(times, c(length(x$n), length(probs)), list(names(x$strata), labels))
  }
  if (!.known(conf.int, "`conf.int`")) return(quantiles(x$surv))
  list(quantile = quantiles(x$surv), lower = .optional(quantiles(x$lower)), upper = .optional(quantiles(x$upper)))
}
