.present <- function(x, na.rm) if (na.rm) .bare(x)[!is.na(.bare(x))] else .bare(x)

# Unlike as.double(), it refuses factors and lists.
.numbers <- function(x) as.double(.bare(x))

range <- function(..., na.rm = FALSE, finite = FALSE) {
  if (!finite) return(c(min(..., na.rm = na.rm), max(..., na.rm = na.rm)))
  x <- .bare(c(...))
  x[!is.finite(x)] <- NA
  c(min(x, na.rm = TRUE), max(x, na.rm = TRUE))
}

mean <- function(x, trim = 0, na.rm = FALSE) {
  if (is.null(x)) {
    warning("argument is not numeric or logical: returning NA")
    return(NA_real_)
  }
  if (length(trim) != 1L) stop("'trim' must be numeric of length one")
  if (trim <= 0) return(.mean(x, isTRUE(na.rm)))
  x <- .present(x, isTRUE(na.rm))
  if (length(x) == 0L) return(NaN)
  if (anyNA(x)) return(NA_real_)
  if (trim >= 0.5) return(median(x))
  dropped <- as.integer(length(x) * trim)
  .mean(.take(x, .take(.order(x), dropped + seq_len(length(x) - 2L * dropped))))
}

weighted.mean <- function(x, w, na.rm = FALSE) {
  if (missing(w)) return(.mean(if (is.null(x)) numeric() else x, na.rm))
  if (length(w) != length(x)) stop("'x' and 'w' must have the same length")
  w <- .pick(na.rm & is.na(x), 0L, .bare(w))
  sum(.pick(is.finite(x) | w != 0, x * w, 0) + 0) / sum(w + 0)
}

median <- function(x, na.rm = FALSE) {
  values <- .present(x, na.rm)
  n <- length(values)
  if (n == 0L || anyNA(values)) return(values[NA_integer_])
  middle <- .ranked(values, (n + 1L) %/% 2L)
  if (n %% 2L == 1L) middle[[1L]] else middle[[1L]] / 2 + middle[[2L]] / 2
}

quantile <- function(x, probs = c(0, 0.25, 0.5, 0.75, 1), na.rm = FALSE, names = TRUE, type = 7) {
  x <- .present(x, na.rm)
  if (anyNA(x)) stop("missing values and NaN's not allowed if 'na.rm' is FALSE")
  if (any(probs < -100 * 2^-52 | probs > 1 + 100 * 2^-52, na.rm = TRUE)) stop("'probs' outside [0,1]")
  if (!type %in% 1:9) stop("'type' must be from 1 to 9")
  # Other types than 7 may keep integers, unless they interpolate.
  if (!.quantile_keeps_integers || .likely(type == 7) || is.null(x)) x <- as.double(x)
  probs <- pmax(pmin(.numbers(probs), 1), 0)
  values <- c(x[0L], sapply(probs, function(p) {
    if (is.na(p) && is.double(x)) return(p)
    if (is.na(p) || length(x) == 0L) return(x[NA_integer_])
    place <- .quantile_place(length(x), p, type)
    around <- .ranked(x, min(max(place$rank, 1), length(x)))
    if (place$rank < 1 || place$rank >= length(x) || place$share == 0 || around[[1L]] == around[[2L]]) {
      around[[1L]]
    } else if (place$share == 1) {
      around[[2L]]
    } else {
      (1 - place$share) * around[[1L]] + place$share * around[[2L]]
    }
  }))
  if (!names || length(probs) == 0L) return(values)
  unknown <- "these quantiles' names are not known before running; use `names = FALSE`"
  setNames(values, .on_demand(length(probs), .in_r("quantile_names", probs, .otherwise = unknown)))
}

# A quantile lies a `share` of the way from the value of some `rank` to the next (Hyndman and Fan, 1996).
.quantile_place <- function(n, p, type) {
  if (.likely(type == 7)) {
    position <- 1 + (n - 1L) * p
    return(list(rank = floor(position), share = position - floor(position)))
  }
  if (type <= 3) {
    position <- n * p - (type == 3) / 2
    rank <- floor(position)
    on_a_step <- switch(type, 0, 0.5, rank %% 2)
    return(list(rank = rank, share = if (position > rank) 1 else on_a_step))
  }
  alpha <- c(NA, NA, NA, 0, 1 / 2, 0, 1, 1 / 3, 3 / 8)[[type]]
  position <- alpha + p * (n + 1 - alpha - if (type == 4) 1 else alpha)
  rank <- floor(position + 2^-50)
  list(rank = rank, share = if (abs(position - rank) < 2^-50) 0 else position - rank)
}

IQR <- function(x, na.rm = FALSE, type = 7) diff(quantile(as.double(x), c(0.25, 0.75), na.rm, FALSE, type))

mad <- function(x, center = median(x), constant = 1.4826, na.rm = FALSE, low = FALSE, high = FALSE) {
  x <- .present(x, na.rm)
  distances <- abs(x - center)
  if (!(low || high) || length(x) %% 2L == 1L) return(constant * median(distances))
  if (low && high) stop("'low' and 'high' cannot be both TRUE")
  if (length(x) == 0L || anyNA(distances)) stop("index outside bounds")
  constant * .ranked(distances, length(x) %/% 2L + high)[[1L]]
}

diff <- function(x, lag = 1L, differences = 1L) {
  if (length(lag) != 1L || length(differences) != 1L || lag < 1 || differences < 1) {
    stop("'lag' and 'differences' must be integers >= 1")
  }
  # Too few values give an empty vector of x's own type, which subtraction would keep for all but logicals and matrices.
  keeps_type <- !is.numeric(x) || is.matrix(x)
  if (keeps_type && !.likely(lag * differences < NROW(x)) && lag * differences >= NROW(x)) return(x[0L])
  if (.likely(differences == 1)) return(.difference(x, as.integer(lag)))
  for (k in seq_len(differences)) x <- .difference(x, as.integer(lag))
  x
}

.difference <- function(x, lag) {
  earlier <- seq_len(max((if (is.matrix(x)) nrow(x) else length(x)) - lag, 0L))
  if (is.matrix(x)) return(x[earlier + lag, , drop = FALSE] - x[earlier, , drop = FALSE])
  .take(x, earlier + lag) - .take(x, earlier)
}
