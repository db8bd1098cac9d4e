numeric <- function(length = 0L) .recycle(0, length)
double <- numeric
integer <- function(length = 0L) .recycle(0L, length)
logical <- function(length = 0L) .recycle(FALSE, length)

vector <- function(mode = "logical", length = 0L) {
  switch(mode,
    logical = logical(length),
    integer = integer(length),
    numeric = ,
    double = numeric(length),
    .refuse("vector() makes only logical, integer and double vectors on the device")
  )
}

rep_len <- function(x, length.out) .recycle(as.vector(x), length.out)
rep.int <- function(x, times) rep(as.vector(x), times)

rep <- function(x, times = 1L, length.out, each = 1L) {
  if (!missing(length.out)) return(.recycle(x, length.out, each))
  if (.likely(length(times) == 1L)) {
    if (is.na(times) || times < 0) stop("invalid 'times' argument")
    return(.recycle(x, length(x) * trunc(each) * trunc(times), each))
  }
  x <- .recycle(x, length(x) * trunc(each), each)
  if (length(times) != length(x) || anyNA(times) || any(times < 0)) stop("invalid 'times' argument")
  at <- integer(sum(trunc(times)))
  filled <- 0L
  for (i in seq_along(times)) {
    for (k in seq_len(trunc(times[[i]]))) at[filled <- filled + 1L] <- i
  }
  .take(x, at)
}

seq <- function(from = 1, to = 1, by, length.out, along.with) {
  if (!missing(along.with)) {
    if (!missing(from) || !missing(to) || !missing(by)) .refuse("seq() takes `along.with` only by itself")
    return(seq_along(along.with))
  }
  if (!missing(length.out)) {
    if (missing(from) && missing(to) && missing(by)) return(seq_len(ceiling(length.out)))
    if (missing(from) || missing(to) == missing(by)) .refuse("with `length.out`, seq() needs `from`, and `to` or `by`")
    steps <- seq_len(ceiling(length.out)) - 1L
    if (missing(to)) return(from[[1L]] + steps * by[[1L]])
    if (is.integer(from)) .refuse("the type of this sequence depends on R's version; make `from` a double")
    values <- from[[1L]] + steps * ((to[[1L]] - from[[1L]]) / max(length(steps) - 1L, 1L))
    return(.pick(steps > 0L & steps == length(steps) - 1L, to[[1L]] + 0, values))
  }
  if (missing(by)) {
    if (missing(to)) return(if (.likely(length(from) != 1L)) seq_along(from) else 1L:from)
    return(from:to)
  }
  if (!.likely(from != to)) return(from[[1L]])
  steps <- (to[[1L]] - from[[1L]]) / by[[1L]]
  if (!is.finite(steps)) stop("invalid '(to - from)/by' in seq(.)")
  if (steps < 0) stop("wrong sign in 'by' argument")
  values <- from[[1L]] + (seq_len(as.integer(steps + 1e-10) + 1L) - 1L) * by[[1L]]
  if (.likely(by > 0)) pmin(values, to[[1L]]) else pmax(values, to[[1L]])
}

append <- function(x, values, after = length(x)) {
  if (missing(after)) c(x, values) else c(head(x, after), values, x[seq_along(x) > after])
}
