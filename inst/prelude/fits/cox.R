# Cox's model, by Newton's method on the partial likelihood (Therneau and Grambsch, 2000, chapter 3).

`survival::coxph` <- function(formula, data = NULL, ..., weights, subset, na.action, ties = "efron", method = ties,
                              robust = NULL, cluster, control = list(...), model, x, y) {
  call <- .written_call("survival::coxph")
  control <- .in_r("cox_control", control, .otherwise = "coxph() takes no `init`, `tt`, `id` or `istate` on the device")
  if (is.null(control)) .refuse("of coxph()'s further arguments, only `iter.max`, `eps` and `toler.inf` are supported")
  method <- .choice(method, "efron", "breslow", "exact")
  if (!.likely(method != "exact")) .refuse("coxph() has only Efron's and Breslow's methods for ties on the device")
  extras <- list(`(weights)` = .quoted(weights), `(cluster)` = .quoted(cluster))
  .survival_frame(formula, data, extras, .quoted(subset), if (!missing(na.action)) list(na.action), function(frame) {
    if (length(frame$plan$labels) == 0L) .refuse("coxph() needs a covariate on the device")
    .cox_record(.with_design(frame), method, robust, control, call)
  })
}

.cox_record <- function(frame, method, robust, control, call) {
  x <- .without_intercept(frame$x)
  if (!all(is.finite(x))) stop("data contains an infinite predictor")
  w <- if (!is.null(frame$weights)) .numbers(frame$weights)
  if (any(w <= 0)) stop("Invalid weights, must be >0")
  labels <- .take(frame$names, seq_len(ncol(x)) + 1L)
  is_indicator <- colSums(x != 0 & abs(x) != 1) == 0
  means <- (if (is.null(w) || !is.null(frame$entry)) colMeans(x) else colSums(x * w) / sum(w)) * !is_indicator
  x <- x - .by_columns(means, x)
  spreads <- colMeans(abs(x))
  scales <- .pick(is_indicator | spreads == 0, 1, spreads) + 0
  data <- .risk_sets(frame, x / .by_columns(scales, x), method == "efron")
  fit <- .cox_newton(function(beta) .partial_likelihood(data, beta), ncol(x), control)
  beta <- fit$beta / scales
  .check_cox_convergence(fit, abs(.combination(fit$variance, fit$score)) / scales, beta, control)
  clusters <- .clusters_of(frame, robust, w)
  variance <- if (is.null(clusters)) fit$variance else
    crossprod(.cluster_scores(data, fit$beta, clusters) %*% fit$variance)
  information <- if (is.null(clusters)) fit$information else .optional(.swept_inverse(variance))
  .record("coxph",
    coefficients = setNames(.pick(.diagonal(fit$variance) == 0, NA_real_, beta), labels),
    var = variance / outer(scales, scales), naive.var = if (!is.null(clusters)) fit$variance / outer(scales, scales),
    loglik = fit$loglik, score = fit$score_test, iter = fit$iter,
    linear.predictors = .combination(x, beta) + .centred_offset(frame), means = setNames(means, labels),
    method = method, n = nrow(x), nevent = sum(data$status),
    wald.test = setNames(sum(fit$beta * .combination(information, fit$beta)), if (length(beta) == 1L) labels),
    .model = c(.kept_of(frame), frame["rows"]), .data = data, .beta = fit$beta, .scales = scales, .clusters = clusters,
    .control = control, .call = call
  )
}

.centred_offset <- function(frame) .offset_of(frame) - .mean(.offset_of(frame))
.without_intercept <- function(x) x[, seq_len(ncol(x) - 1L) + 1L, drop = FALSE]

# The codes of the groups whose scores the robust variance adds up, or NULL for the usual variance.
.clusters_of <- function(frame, robust, weights) {
  given <- if (length(frame$plan$cluster) > 0L) frame$variables[[frame$plan$cluster]] else
    frame$origin$columns[["(cluster)"]][frame$kept]
  if (is.null(robust)) {
    is_whole <- is.null(weights) || all(weights == floor(weights))
    robust <- !is.null(given) || .assumed(!is_whole) || (!.likely(is_whole) && .refuse("give coxph() `robust`"))
  }
  if (!.known(robust, "`robust`")) {
    if (!is.null(given)) warning("cluster specified with robust=FALSE, cluster ignored")
    return(NULL)
  }
  if (is.null(given) && !is.null(frame$entry)) stop("one of cluster or id is needed")
  if (is.null(given)) seq_along(frame$kept) else .dense_codes(given)
}

# The data in each stratum from the latest time to the earliest, with a column of x for each row.
.risk_sets <- function(frame, x, is_efron) {
  strata <- .strata_of(frame)
  rows <- .risk_order(-frame$time, strata)
  sorted <- function(values) if (!is.null(values)) .take(.recycle(.numbers(values), nrow(x)), rows$at)
  data <- c(rows, list(
    x = t(.take_rows(x, rows$at)), time = sorted(frame$time), status = sorted(frame$status), is_efron = is_efron,
    weights = sorted(frame$weights), offset = sorted(.centred_offset(frame)), strata = sorted(strata)
  ))
  c(data, list(leaving = if (!is.null(frame$entry)) .departures(data, sorted(frame$entry))))
}

# Going back in time, a row leaves the risk set when it entered the study. This gives the `order` in which they leave,
# and for each row the position `from` which it is out; or 0, if it stays to the end of its stratum.
.departures <- function(data, entry) {
  queue <- if (is.null(data$strata)) .order(-entry) else order(data$strata, -entry)
  from <- integer(length(entry))
  gone <- 0L
  for (i in seq_along(entry)) {
    while (gone < i - 1L && entry[[queue[[gone + 1L]]]] >= data$time[[i]] - data$tolerance) {
      gone <- gone + 1L
      from[[queue[[gone]]]] <- i
    }
    if (data$ends_stratum[[i]]) gone <- i
  }
  list(order = queue, from = from)
}

# Each list holds the sums of the risk, and of the risk times x and x x'. At each step of Efron's method, `visit` gets
# the position, the weight of the deaths, the share of them that is at risk, the risk set's risk and its mean of x.
.partial_likelihood <- function(data, beta, visit = function(...) NULL) {
  .before_loops(data, beta)
  p <- nrow(data$x)
  none <- list(0, numeric(p), numeric(p * p))
  plus <- function(a, b, share) list(a[[1L]] + share * b[[1L]], a[[2L]] + share * b[[2L]], a[[3L]] + share * b[[3L]])
  row_at <- function(i) {
    x <- data$x[, i]
    eta <- sum(x * beta) + data$offset[[i]]
    weight <- if (is.null(data$weights)) 1 else data$weights[[i]]
    list(eta = eta, weight = weight, risk = weight * exp(eta), powers = list(1, x, .bare(outer(x, x))))
  }
  at_risk <- dying <- total <- none
  deaths <- gone <- 0L
  weight <- 0
  for (i in seq_along(data$status)) {
    while (!is.null(data$leaving) && data$leaving$from[[data$leaving$order[[gone + 1L]]]] == i) {
      gone <- gone + 1L
      row <- row_at(data$leaving$order[[gone]])
      at_risk <- if (gone == i - 1L) none else plus(at_risk, row$powers, -row$risk)
    }
    row <- row_at(i)
    if (data$status[[i]] == 0) {
      at_risk <- plus(at_risk, row$powers, row$risk)
    } else {
      dying <- plus(dying, row$powers, row$risk)
      total <- plus(total, list(row$eta, row$powers[[2L]], 0), row$weight)
      deaths <- deaths + 1L
      weight <- weight + row$weight
    }
    if (deaths > 0L && data$ends_time[[i]]) {
      left <- steps <- if (data$is_efron) deaths else 1L
      while (left > 0L) {
        left <- left - 1L
        at_risk <- plus(at_risk, dying, 1 / steps)
        mean <- at_risk[[2L]] / at_risk[[1L]]
        total <- plus(total, list(-log(at_risk[[1L]]), -mean, at_risk[[3L]] / at_risk[[1L]] - .bare(outer(mean, mean))),
                      weight / steps)
        visit(i, weight / steps, 1 - left / steps, at_risk[[1L]], mean)
      }
      dying <- none
      deaths <- 0L
      weight <- 0
    }
    if (data$ends_stratum[[i]]) {
      at_risk <- none
      gone <- i
    }
  }
  list(value = total[[1L]], score = total[[2L]], information = .as_columns(total[[3L]], p, p))
}

# For each row, `totals` has three sums over the deaths up to its time: the hazard, the hazard times the mean of x, and
# the hazard's variance. `own` has what Efron's method spares one who dies then of the first two, and then the weight of
# those deaths and that times the mean of x.
.hazards <- function(data, beta) {
  p <- nrow(data$x)
  n <- ncol(data$x)
  totals <- matrix(0, p + 2L, n)
  own <- matrix(0, 2L * p + 2L, n)
  .partial_likelihood(data, beta, function(i, weight, share, risk, mean) {
    totals[, i] <<- totals[, i] + weight / risk * c(1, mean, 1 / risk)
    own[, i] <<- own[, i] + weight * c((1 - share) / risk * c(1, mean), 1, mean)
  })
  for (i in n - seq_len(n - 1L)) {
    if (!data$ends_stratum[[i]]) totals[, i] <- totals[, i] + totals[, i + 1L]
    if (!data$ends_time[[i]]) own[, i] <- own[, i + 1L]
  }
  list(totals = t(totals), own = t(own))
}

# The martingale and score residuals (their sections 4.2 and 4.5), in the order of `data`.
.cox_residuals <- function(data, beta) {
  hazards <- .hazards(data, beta)
  x <- t(data$x)
  p <- ncol(x)
  exposure <- hazards$totals[, seq_len(p + 1L), drop = FALSE]
  from <- data$leaving$from
  if (!is.null(from)) exposure <- exposure - .take_rows(exposure, pmax(from, 1L)) * (from > 0L)
  exposure <- (exposure - hazards$own[, seq_len(p + 1L), drop = FALSE] * data$status) *
    exp(.combination(x, beta) + data$offset)
  centres <- hazards$own[, p + 2L + seq_len(p), drop = FALSE] / (hazards$own[, p + 2L] + (data$status == 0))
  martingale <- data$status - exposure[, 1L]
  list(martingale = martingale, score = x * martingale - centres * data$status + .without_intercept(exposure))
}

.cluster_scores <- function(data, beta, clusters) {
  scores <- .cox_residuals(data, beta)$score * if (is.null(data$weights)) 1 else data$weights
  .totals_by_row(scores, .take(clusters, data$at), max(clusters))
}

# The inverse by sweeps, with zeros for the rows and columns that those before them leave nothing of.
.swept_inverse <- function(a) {
  p <- nrow(a)
  least <- .epsilon^0.75 * if (isTRUE(max(.diagonal(a)) > 0)) max(.diagonal(a)) else 1
  for (k in seq_len(p)) {
    is_k <- seq_len(p) == k
    pivot <- a[k, k]
    column <- a[, k] - is_k
    a <- if (is.finite(pivot) && pivot >= least) a - outer(column, column) / pivot - 2 * outer(is_k, is_k) else
      a * outer(!is_k, !is_k)
  }
  -a
}

# `iter` is past its limit if it did not converge.
.cox_newton <- function(at, p, control) {
  beta <- trial <- numeric(p)
  loglik <- c(0, 0)
  score_test <- 0
  iter <- halvings <- 0L
  repeat {
    found <- at(trial)
    variance <- .swept_inverse(found$information)
    step <- .combination(variance, found$score)
    is_finite <- is.finite(found$value + sum(found$score) + sum(found$information))
    if (iter == 0L) {
      loglik <- c(found$value, found$value)
      score_test <- sum(step * found$score)
    }
    has_converged <- if (iter == 0L) found$value == 0 else is_finite &&
      isTRUE(abs(1 - loglik[[2L]] / found$value) <= control$eps)
    if (has_converged || iter > control$iter.max) break
    halvings <- if (is_finite && found$value >= loglik[[2L]]) 0L else halvings + 1L
    if (halvings == 0L) {
      beta <- trial
      loglik[[2L]] <- found$value
    }
    iter <- iter + 1L
    trial <- if (iter > control$iter.max) beta else if (halvings == 0L) beta + step else
      (trial + halvings * beta) / (halvings + 1)
  }
  c(found, list(beta = trial, variance = variance, loglik = c(loglik[[1L]], found$value), score_test = score_test,
                iter = iter))
}

.check_cox_convergence <- function(fit, remaining, beta, control) {
  is_drifting <- !is.finite(fit$score) | (remaining > control$eps & remaining > control$toler.inf * abs(beta))
  if (fit$iter > control$iter.max) {
    warning("Ran out of iterations and did not converge")
  } else if (any(is_drifting)) {
    warning("Loglik converged before variable  ", which.max(is_drifting), " ; coefficient may be infinite. ")
  }
}
