# Survival curves, from Therneau and Grambsch (2000), Modeling Survival Data, chapter 2.

# The estimate of Kaplan and Meier, with Greenwood's variance.
`survival::survfit.formula` <- function(formula, data = NULL, ..., weights, subset, na.action, conf.int = 0.95,
                                        conf.type = "log") {
  if (...length() > 0L) .refuse("survfit() takes only `weights`, `subset`, `na.action`, `conf.int` and `conf.type`")
  na_action <- if (!missing(na.action)) list(na.action)
  .survival_frame(formula, data, list(`(weights)` = .quoted(weights)), .quoted(subset), na_action, function(frame) {
    if (length(frame$plan$strata) > 0L) .refuse("give survfit() its groups without strata()")
    if (!.likely(all(frame$weights > 0))) .refuse("survfit() needs weights above zero on the device")
    groups <- .groups_of(frame)
    rows <- .risk_order(frame$time, groups)
    ends <- which(rows$ends_time)
    curve <- .take(groups, .take(rows$at, ends))
    w <- .recycle(if (is.null(frame$weights)) 1 else .numbers(frame$weights), length(groups))
    step <- cumsum(rows$ends_time) - rows$ends_time + 1L
    at_times <- function(values) .totals_by(.take(values, rows$at), step, length(ends))
    deaths <- at_times(w * frame$status)
    censored <- at_times(w * (1 - frame$status))
    at_risk <- rev(.running(rev(deaths + censored), rev(curve), `+`))
    error <- sqrt(.running(deaths / (at_risk * (at_risk - deaths)), curve, `+`))
    if (!is.null(frame$weights)) error <- error + .unknown_number("a weighted curve has no errors or limits here")
    steps <- list(
      time = .take(frame$time, .take(rows$at, ends)), n.risk = at_risk, n.event = deaths, n.censor = censored,
      surv = .running(1 - deaths / at_risk, curve, `*`), std.err = error,
      cumhaz = .running(deaths / at_risk, curve, `+`), .curve = curve
    )
    fit <- .curves(steps, tabulate(groups, max(groups)), conf.int, conf.type, "survfit")
    if (length(frame$plan$groups) > 0L) fit$strata <- .counts_by_group(frame, groups, curve)
    fit
  })
}

`survival::[.survfit` <- function(x, i) {
  if (is.null(.parts(x)$strata) || !.likely(length(i) == 1L)) .refuse("`[` takes one of several curves on the device")
  k <- .numbered_like(x$strata)[[i]]
  rows <- which(x$.curve == k)
  fields <- lapply(.parts(x)[c("time", "n.risk", "n.event", "n.censor", "surv", "std.err", "cumhaz", "lower", "upper")],
                   .take, rows)
  .instance("record", c(fields, list(n = x$n[[k]], conf.int = x$conf.int, .curve = .recycle(1L, length(rows)))),
            oldClass(x))
}

# `steps` has the fields with a value for each time. Its `std.err` is that of the cumulative hazard.
.curves <- function(steps, sizes, level, type, classes) {
  type <- .known(.choice(type, "log", "log-log", "plain", "none", "logit", "arcsin"), "`conf.type`")
  limits <- .optional(.survival_limits(steps$surv, steps$std.err, level, type))
  .instance("record", c(steps, limits, list(n = sizes, conf.int = level)), classes)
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

`survival::summary.survfit` <- function(object, times = NULL, ..., extend = FALSE, rmean = max(object$time)) {
  if (...length() > 0L || !is.numeric(rmean)) {
    .refuse("summary() of survfit() takes `times`, `extend` and a number as `rmean` on the device")
  }
  if (rmean < min(object$time)) stop("Truncation point for the mean time in state is < smallest survival")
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
    lower = at_last(object$lower, 1), upper = at_last(object$upper, 1),
    table = .optional(.survival_table(object, rmean))
  )
}

# The mean is restricted to the `horizon`.
.survival_table <- function(fit, horizon) {
  table <- t(sapply(seq_along(fit$n), function(k) {
    of <- function(values) values[fit$.curve == k]
    time <- of(fit$time)
    beyond <- rev(cumsum(rev(of(fit$surv) * diff(pmin(c(time, horizon), horizon)))))
    hazards <- of(.pick(fit$n.risk > fit$n.event, fit$n.event / (fit$n.risk * (fit$n.risk - fit$n.event)), 0))
    c(fit$n[[k]], .recycle(of(fit$n.risk)[[1L]], 2L), sum(of(fit$n.event)), min(time[[1L]], horizon) + beyond[[1L]],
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
