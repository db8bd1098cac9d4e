# Holds cl_gradient() to a file from tools/accuracy/derivatives.py.

# The call in R of a function that the file names, on the numbers `p` and the flags `lower` and `log`.
derivative_call <- function(name, count) {
  numbers <- lapply(seq_len(count), function(k) bquote(p[[.(k)]]))
  renamed <- c(
    divide = "/", power = "^", exponential = "exp", gammafn = "gamma", lgammafn = "lgamma", betafn = "beta",
    bessel_i = "besselI", bessel_k = "besselK", bessel_j = "besselJ", bessel_y = "besselY"
  )
  for (k in fixed_numbers(name, count)) numbers[[k]] <- bquote(fixed[[.(k)]])
  if (name %in% c("bessel_i", "bessel_k")) numbers[[3]] <- quote(fixed[[3]] == 2)
  if (name %in% names(renamed)) return(as.call(c(as.name(renamed[[name]]), numbers)))
  if (!is_distribution_function(name)) return(as.call(c(as.name(name), numbers)))
  family <- substring(name, 2)
  last <- switch(family, gamma = "scale", nbinom_mu = "mu", nchisq = , nbeta = , nf = , nt = "ncp", "")
  names(numbers) <- c(character(count - 1), last)
  if (family == "exp") numbers[[2]] <- quote(1 / p[[2]])
  flags <- if (startsWith(name, "d")) alist(log = log) else alist(lower.tail = lower, log.p = log)
  as.call(c(as.name(sub("^(.)n(chisq|beta|f|t)$|_mu$", "\\1\\2", name)), numbers, flags))
}

is_distribution_function <- function(name) grepl("^(?!divide|digamma|power|psigamma)[dpq]", name, perl = TRUE)

# Those in which the function has no derivative.
fixed_numbers <- function(name, count) {
  if (grepl("^d(pois|geom|nbinom)", name)) return(1L)
  if (name == "dbinom") return(1:2)
  if (grepl("^[pq]gamma", name)) return(2L)
  if (grepl("^[pq]n?(chisq|beta|t|f)$|^psigamma|choose|bessel", name)) seq_len(count)[-1]
}

# For each function, the worst relative error of its derivative in each number.
derivative_errors <- function(path) {
  rows <- utils::read.csv(path, colClasses = c("character", rep("numeric", 10)))
  t(vapply(split(rows, factor(rows$fn, unique(rows$fn))), function(own) {
    numbers <- as.matrix(own[c("x", "a", "b", "c")])
    f <- function(p, fixed, lower, log) NULL
    body(f) <- derivative_call(own$fn[[1]], sum(!is.na(numbers[1, ])))
    gradient <- cl_gradient(f)
    at_row <- function(i, numbers, lower, log) gradient(numbers[i, ], numbers[i, ], lower[[i]], log[[i]])
    found <- cl_sapply(seq_len(nrow(own)), at_row, unname(numbers), own$lower == 1, own$log == 1)
    truth <- t(own[c("in_x", "in_a", "in_b", "in_c")])
    errors <- abs(found / truth - 1)
    errors[is.na(found)] <- Inf
    errors[is.na(truth)] <- NA
    apply(errors, 1, function(each) if (all(is.na(each))) NA else max(each, na.rm = TRUE))
  }, c(x = 0, a = 0, b = 0, c = 0)))
}
