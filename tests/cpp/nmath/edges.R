# Prints what R gives on a grid of edge arguments, in the form of reference.csv, for edge_test.cpp.

values <- c(-Inf, -1, -0.5, 0, 0.5, 1, 3, Inf)

parameter_counts <- c(
  norm = 2, lnorm = 2, cauchy = 2, logis = 2, unif = 2, exp = 1, weibull = 2, gamma = 2, chisq = 1, beta = 2, t = 1,
  f = 2, pois = 1, binom = 2, geom = 1, nbinom = 2, nbinom_mu = 2, hyper = 3, nchisq = 2, nbeta = 3, nf = 3, nt = 2,
  signrank = 1, wilcox = 2, tukey = 3
)

special_functions <- list(
  gammafn = gamma, lgammafn = lgamma, digamma = digamma, trigamma = trigamma, psigamma = psigamma, beta = beta,
  lbeta = lbeta, choose = choose, lchoose = lchoose, bessel_j = besselJ, bessel_y = besselY,
  bessel_i = function(x, nu, scaled) ifelse(scaled == 2, besselI(x, nu, TRUE), besselI(x, nu)),
  bessel_k = function(x, nu, scaled) ifelse(scaled == 2, besselK(x, nu, TRUE), besselK(x, nu))
)

# Rows that are left out, by the arguments x, a, b and c. R has no answer for these: it fails, or crashes.
unanswered <- alist(
  signrank = a == Inf | x == Inf & kind == "r",
  wilcox = a == Inf | b == Inf | x == Inf & kind == "r",
  bessel_i = is.infinite(a),
  bessel_k = is.infinite(a)
)

# For these, its answer is wrong.
wrong_in_r <- alist(
  pbeta = x >= 1 & (a == Inf | b == 0), # less than 1
  qbeta = a == 0 & b == 0 & !lower, # of the other tail
  dnbinom = a == Inf & log, # of the largest finite size
  qnbinom = a == Inf & b == 0.5, # Inf for some probabilities, and NaN for others
  rnbinom = x == Inf, # a finite count
  qnbeta = (b == Inf | c == Inf) & x != 0 & x != 1 & x != -Inf, # 0.5
  dnf = b == Inf & log & x > 0 # df1 times the log density
)

# The function as Rmath.h has it, with a scale and not a rate.
r_function <- function(name) {
  if (name %in% names(special_functions)) return(special_functions[[name]])
  function(...) .Call(getFromNamespace(paste0("C_", name), "stats"), ...)
}

print_rows <- function(name, family, kind, count, lower, log) {
  axes <- c(rep(list(values), count), rep(list(0), 4 - count))
  if (name %in% c("bessel_i", "bessel_k")) axes[[3]] <- 1:2
  if (kind == "" && count < 3) axes[[1]] <- c(values, -200, -3, 200)
  grid <- data.frame(setNames(expand.grid(axes), c("x", "a", "b", "c")), lower, log)
  for (rule in c(unanswered[[family]], wrong_in_r[[name]])) grid <- grid[!eval(rule, c(grid, kind = kind)), ]
  arguments <- c(if (kind == "r") nrow(grid), grid[seq_len(count)], if (kind %in% c("p", "q")) lower,
                 if (kind %in% c("d", "p", "q")) log)
  grid$value <- as.double(suppressWarnings(do.call(r_function(name), unname(arguments))))
  writeLines(do.call(sprintf, c(paste0(name, ",%g,%g,%g,%g,%d,%d,%.17g"), grid)))
}

for (name in names(special_functions)) {
  print_rows(name, name, "", length(formals(args(special_functions[[name]]))), TRUE, FALSE)
}
for (family in names(parameter_counts)) {
  count <- parameter_counts[[family]]
  for (log in c(FALSE, TRUE)) {
    if (family != "tukey") print_rows(paste0("d", family), family, "d", count + 1, TRUE, log)
    for (lower in c(FALSE, TRUE)) {
      for (kind in c("p", "q")) print_rows(paste0(kind, family), family, kind, count + 1, lower, log)
    }
  }
  if (!family %in% c("nbeta", "nf", "nt", "tukey")) print_rows(paste0("r", family), family, "r", count, TRUE, FALSE)
}
