# The statistical library under R's names. .library() recycles its numbers and passes named arguments as flags;
# .draw() makes `n` values with a generator, and .draw_paired() with one from inst/cl/kernel/draw.cl.

dunif <- function(x, min = 0, max = 1, log = FALSE) .library("dunif", x, min, max, log = log)
punif <- function(q, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("punif", q, min, max, lower.tail = lower.tail, log.p = log.p)
}
qunif <- function(p, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qunif", p, min, max, lower.tail = lower.tail, log.p = log.p)
}
runif <- function(n, min = 0, max = 1) .draw_paired("draw_uniform", n, min, max)

dnorm <- function(x, mean = 0, sd = 1, log = FALSE) .library("dnorm", x, mean, sd, log = log)
pnorm <- function(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("pnorm", q, mean, sd, lower.tail = lower.tail, log.p = log.p)
}
qnorm <- function(p, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qnorm", p, mean, sd, lower.tail = lower.tail, log.p = log.p)
}
rnorm <- function(n, mean = 0, sd = 1) .draw_paired("draw_normal", n, mean, sd)

dlnorm <- function(x, meanlog = 0, sdlog = 1, log = FALSE) .library("dlnorm", x, meanlog, sdlog, log = log)
plnorm <- function(q, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("plnorm", q, meanlog, sdlog, lower.tail = lower.tail, log.p = log.p)
}
qlnorm <- function(p, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qlnorm", p, meanlog, sdlog, lower.tail = lower.tail, log.p = log.p)
}
rlnorm <- function(n, meanlog = 0, sdlog = 1) .draw("rlnorm", n, meanlog, sdlog)

dcauchy <- function(x, location = 0, scale = 1, log = FALSE) .library("dcauchy", x, location, scale, log = log)
pcauchy <- function(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("pcauchy", q, location, scale, lower.tail = lower.tail, log.p = log.p)
}
qcauchy <- function(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qcauchy", p, location, scale, lower.tail = lower.tail, log.p = log.p)
}
rcauchy <- function(n, location = 0, scale = 1) .draw("rcauchy", n, location, scale)

dlogis <- function(x, location = 0, scale = 1, log = FALSE) .library("dlogis", x, location, scale, log = log)
plogis <- function(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("plogis", q, location, scale, lower.tail = lower.tail, log.p = log.p)
}
qlogis <- function(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qlogis", p, location, scale, lower.tail = lower.tail, log.p = log.p)
}
rlogis <- function(n, location = 0, scale = 1) .draw("rlogis", n, location, scale)

dexp <- function(x, rate = 1, log = FALSE) .library("dexp", x, 1 / rate, log = log)
pexp <- function(q, rate = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("pexp", q, 1 / rate, lower.tail = lower.tail, log.p = log.p)
}
qexp <- function(p, rate = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qexp", p, 1 / rate, lower.tail = lower.tail, log.p = log.p)
}
rexp <- function(n, rate = 1) .draw("rexp", n, 1 / rate)

dweibull <- function(x, shape, scale = 1, log = FALSE) .library("dweibull", x, shape, scale, log = log)
pweibull <- function(q, shape, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("pweibull", q, shape, scale, lower.tail = lower.tail, log.p = log.p)
}
qweibull <- function(p, shape, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qweibull", p, shape, scale, lower.tail = lower.tail, log.p = log.p)
}
rweibull <- function(n, shape, scale = 1) .draw("rweibull", n, shape, scale)

dgamma <- function(x, shape, rate = 1, scale = 1 / rate, log = FALSE) {
  .check_rate_and_scale(!missing(rate) && !missing(scale), rate * scale)
  .library("dgamma", x, shape, scale, log = log)
}
pgamma <- function(q, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE) {
  .check_rate_and_scale(!missing(rate) && !missing(scale), rate * scale)
  .library("pgamma", q, shape, scale, lower.tail = lower.tail, log.p = log.p)
}
qgamma <- function(p, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE) {
  .check_rate_and_scale(!missing(rate) && !missing(scale), rate * scale)
  .library("qgamma", p, shape, scale, lower.tail = lower.tail, log.p = log.p)
}
rgamma <- function(n, shape, rate = 1, scale = 1 / rate) {
  .check_rate_and_scale(!missing(rate) && !missing(scale), rate * scale)
  .draw("rgamma", n, shape, scale)
}

.check_rate_and_scale <- function(has_both, product) {
  if (has_both) {
    if (abs(product - 1) >= 1e-15) stop("specify 'rate' or 'scale' but not both")
    warning("specify 'rate' or 'scale' but not both")
  }
}

dchisq <- function(x, df, ncp = 0, log = FALSE) {
  if (missing(ncp)) .library("dchisq", x, df, log = log) else .library("dnchisq", x, df, ncp, log = log)
}
pchisq <- function(q, df, ncp = 0, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("pchisq", q, df, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnchisq", q, df, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
qchisq <- function(p, df, ncp = 0, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("qchisq", p, df, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("qnchisq", p, df, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
rchisq <- function(n, df, ncp = 0) if (missing(ncp)) .draw("rchisq", n, df) else .draw("rnchisq", n, df, ncp)

dbeta <- function(x, shape1, shape2, ncp = 0, log = FALSE) {
  if (missing(ncp)) {
    .library("dbeta", x, shape1, shape2, log = log)
  } else {
    .library("dnbeta", x, shape1, shape2, ncp, log = log)
  }
}
pbeta <- function(q, shape1, shape2, ncp = 0, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("pbeta", q, shape1, shape2, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnbeta", q, shape1, shape2, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
qbeta <- function(p, shape1, shape2, ncp = 0, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("qbeta", p, shape1, shape2, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("qnbeta", p, shape1, shape2, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
rbeta <- function(n, shape1, shape2, ncp = 0) {
  if (missing(ncp)) return(.draw("rbeta", n, shape1, shape2))
  1 / (1 + .draw("rgamma", n, shape2, 2) / .draw("rnchisq", n, 2 * shape1, ncp))
}

dt <- function(x, df, ncp, log = FALSE) {
  if (missing(ncp)) .library("dt", x, df, log = log) else .library("dnt", x, df, ncp, log = log)
}
pt <- function(q, df, ncp, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("pt", q, df, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnt", q, df, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
qt <- function(p, df, ncp, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("qt", p, df, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("qnt", p, df, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
rt <- function(n, df, ncp) {
  if (missing(ncp)) return(.draw("rt", n, df))
  .draw("rnorm", n, ncp, 1) * sqrt(.draw("rf", n, Inf, df))
}

df <- function(x, df1, df2, ncp, log = FALSE) {
  if (missing(ncp)) .library("df", x, df1, df2, log = log) else .library("dnf", x, df1, df2, ncp, log = log)
}
pf <- function(q, df1, df2, ncp, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("pf", q, df1, df2, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnf", q, df1, df2, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
qf <- function(p, df1, df2, ncp, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("qf", p, df1, df2, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("qnf", p, df1, df2, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}
rf <- function(n, df1, df2, ncp) {
  if (missing(ncp)) return(.draw("rf", n, df1, df2))
  above <- .draw("rnchisq", n, df1, ncp)
  above / rep_len(df1, length(above)) * .draw("rf", n, Inf, df2)
}

ptukey <- function(q, nmeans, df, nranges = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("ptukey", q, nranges, nmeans, df, lower.tail = lower.tail, log.p = log.p)
}
qtukey <- function(p, nmeans, df, nranges = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("qtukey", p, nranges, nmeans, df, lower.tail = lower.tail, log.p = log.p)
}

# The density of a fraction is zero, and R warns of it.
.counts <- function(x) {
  if (is.double(x) && any(abs(x - round(x)) > 1e-7 * pmax(abs(x), 1), na.rm = TRUE)) warning("non-integer x")
  x
}

dbinom <- function(x, size, prob, log = FALSE) .library("dbinom", .counts(x), size, prob, log = log)
pbinom <- function(q, size, prob, lower.tail = TRUE, log.p = FALSE) {
  .library("pbinom", q, size, prob, lower.tail = lower.tail, log.p = log.p)
}
qbinom <- function(p, size, prob, lower.tail = TRUE, log.p = FALSE) {
  .library("qbinom", p, size, prob, lower.tail = lower.tail, log.p = log.p)
}
rbinom <- function(n, size, prob) {
  draws <- .draw("rbinom", n, size, prob)
  if (.likely(!any(size >= 2^31, na.rm = TRUE))) as.integer(draws) else .as_count(draws)
}

dpois <- function(x, lambda, log = FALSE) .library("dpois", .counts(x), lambda, log = log)
ppois <- function(q, lambda, lower.tail = TRUE, log.p = FALSE) {
  .library("ppois", q, lambda, lower.tail = lower.tail, log.p = log.p)
}
qpois <- function(p, lambda, lower.tail = TRUE, log.p = FALSE) {
  .library("qpois", p, lambda, lower.tail = lower.tail, log.p = log.p)
}
rpois <- function(n, lambda) .as_count(.draw("rpois", n, lambda))

dgeom <- function(x, prob, log = FALSE) .library("dgeom", .counts(x), prob, log = log)
pgeom <- function(q, prob, lower.tail = TRUE, log.p = FALSE) {
  .library("pgeom", q, prob, lower.tail = lower.tail, log.p = log.p)
}
qgeom <- function(p, prob, lower.tail = TRUE, log.p = FALSE) {
  .library("qgeom", p, prob, lower.tail = lower.tail, log.p = log.p)
}
rgeom <- function(n, prob) .as_count(.draw("rgeom", n, prob))

dnbinom <- function(x, size, prob, mu, log = FALSE) {
  if (missing(mu)) {
    .library("dnbinom", .counts(x), size, prob, log = log)
  } else {
    .library("dnbinom_mu", .counts(x), size, .only_mu(mu, missing(prob)), log = log)
  }
}
pnbinom <- function(q, size, prob, mu, lower.tail = TRUE, log.p = FALSE) {
  if (missing(mu)) {
    .library("pnbinom", q, size, prob, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnbinom_mu", q, size, .only_mu(mu, missing(prob)), lower.tail = lower.tail, log.p = log.p)
  }
}
qnbinom <- function(p, size, prob, mu, lower.tail = TRUE, log.p = FALSE) {
  if (missing(mu)) {
    .library("qnbinom", p, size, prob, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("qnbinom_mu", p, size, .only_mu(mu, missing(prob)), lower.tail = lower.tail, log.p = log.p)
  }
}
rnbinom <- function(n, size, prob, mu) {
  if (missing(mu)) return(.as_count(.draw("rnbinom", n, size, prob)))
  .draw("rnbinom_mu", n, size, .only_mu(mu, missing(prob)))
}

.only_mu <- function(mu, lacks_prob) {
  if (!lacks_prob) stop("'prob' and 'mu' both specified")
  mu
}

dhyper <- function(x, m, n, k, log = FALSE) .library("dhyper", .counts(x), m, n, k, log = log)
phyper <- function(q, m, n, k, lower.tail = TRUE, log.p = FALSE) {
  .library("phyper", q, m, n, k, lower.tail = lower.tail, log.p = log.p)
}
qhyper <- function(p, m, n, k, lower.tail = TRUE, log.p = FALSE) {
  .library("qhyper", p, m, n, k, lower.tail = lower.tail, log.p = log.p)
}
rhyper <- function(nn, m, n, k) .as_count(.draw("rhyper", nn, m, n, k))

dsignrank <- function(x, n, log = FALSE) .library("dsignrank", x, n, log = log)
psignrank <- function(q, n, lower.tail = TRUE, log.p = FALSE) {
  .library("psignrank", q, n, lower.tail = lower.tail, log.p = log.p)
}
qsignrank <- function(p, n, lower.tail = TRUE, log.p = FALSE) {
  .library("qsignrank", p, n, lower.tail = lower.tail, log.p = log.p)
}
rsignrank <- function(nn, n) .as_count(.draw("rsignrank", nn, n))

dwilcox <- function(x, m, n, log = FALSE) .library("dwilcox", x, m, n, log = log)
pwilcox <- function(q, m, n, lower.tail = TRUE, log.p = FALSE) {
  .library("pwilcox", q, m, n, lower.tail = lower.tail, log.p = log.p)
}
qwilcox <- function(p, m, n, lower.tail = TRUE, log.p = FALSE) {
  .library("qwilcox", p, m, n, lower.tail = lower.tail, log.p = log.p)
}
rwilcox <- function(nn, m, n) .as_count(.draw("rwilcox", nn, m, n))

dmultinom <- function(x, size = NULL, prob, log = FALSE) {
  if (length(x) != length(prob)) stop("x[] and prob[] must be equal length vectors.")
  if (!all(is.finite(prob) & prob >= 0) || sum(prob) == 0) {
    stop("probabilities must be finite, non-negative and not all 0")
  }
  counts <- trunc(x + 0.5)
  if (any(counts < 0)) stop("'x' must be non-negative")
  total <- sum(counts)
  if (!is.null(size) && size != total) stop("size != sum(x), i.e. one is wrong")
  # Independent Poisson counts, given their total.
  density <- sum(dpois(counts, total * (prob / sum(prob)), log = TRUE)) - dpois(total, total, log = TRUE)
  if (log) density else exp(density)
}

# Each class takes a binomial share of what the classes before it left.
rmultinom <- function(n, size, prob) {
  if (is.na(size) || size < 0) stop("invalid second argument 'size'")
  if (!all(is.finite(prob))) stop("NA in probability vector")
  if (any(prob < 0)) stop("negative probability")
  if (!any(prob > 0)) stop("no positive probabilities")
  prob <- prob / max(prob)
  from_here <- rev(cumsum(rev(.numbers(prob))))
  counts <- matrix(0L, length(prob), n)
  left <- rep_len(as.integer(size), n)
  for (k in seq_along(prob)) {
    if (prob[[k]] == 0) next
    taken <- as.integer(.draw("rbinom", n, left, prob[[k]] / from_here[[k]]))
    counts[k, ] <- taken
    left <- left - taken
  }
  rownames(counts) <- names(prob)
  counts
}

# Counts are integers, unless one is too large for that.
.as_count <- function(x) if (.likely(all(x <= 2147483647, na.rm = TRUE))) as.integer(x) else x

gamma <- function(x) .library("gammafn", x)
lgamma <- function(x) .library("lgammafn", x)
factorial <- function(x) .library("gammafn", x + 1)
lfactorial <- function(x) .library("lgamma1p", x + 0)
digamma <- function(x) .library("digamma", x)
trigamma <- function(x) .library("trigamma", x)
psigamma <- function(x, deriv = 0L) .library("psigamma", x, deriv)
beta <- function(a, b) .library("beta", a, b)
lbeta <- function(a, b) .library("lbeta", a, b)
choose <- function(n, k) .library("choose", n, .rounded(k))
lchoose <- function(n, k) .library("lchoose", n, .rounded(k))

.rounded <- function(k) {
  if (is.double(k) && any(abs(k - round(k)) > 1e-7, na.rm = TRUE)) warning("'k' must be integer, and is rounded")
  k
}

sinpi <- function(x) .library("nm_sinpi", x)
cospi <- function(x) .library("nm_cospi", x)
tanpi <- function(x) .library("nm_tanpi", x)

besselI <- function(x, nu, expon.scaled = FALSE) .library("bessel_i", x, nu, 1 + (expon.scaled != 0))
besselK <- function(x, nu, expon.scaled = FALSE) .library("bessel_k", x, nu, 1 + (expon.scaled != 0))
besselJ <- function(x, nu) .library("bessel_j", x, nu)
besselY <- function(x, nu) .library("bessel_y", x, nu)
