# Dates, differences of them, and regular series, as data. Each is a vector with a class.

.is_time <- function(x) inherits(x, c("Date", "difftime", "POSIXct"))
.date <- function(days) .object(days, list(), "Date")
.time_difference <- function(amounts, units) .object(amounts, list(units = units), "difftime")
.like <- function(x, values) .with_part(x, ".data", values)

`[.Date` <- function(x, ...) .like(x, .contents(x)[...])
`[[.Date` <- function(x, i) .like(x, .contents(x)[[i]])
`[<-.Date` <- function(x, i, value) .like(x, `[<-`(.contents(x), i, value = .in_terms_of(value, x)))
rep.Date <- function(x, ...) .like(x, rep(.contents(x), ...))
c.Date <- function(...) .like(..1, do.call(c, lapply(list(...), .in_terms_of, ..1)))
mean.Date <- function(x, ...) .like(x, mean(.contents(x), ...))
median.Date <- function(x, na.rm = FALSE) .like(x, median(.contents(x), na.rm))
is.numeric.Date <- function(x) FALSE
unique.Date <- function(x) unname(x)[!duplicated(.contents(x))]
diff.Date <- function(x, ...) .time_difference(diff(as.double(.contents(x)), ...), "days")

as.list.Date <- function(x) lapply.Date(x, identity)
vapply.Date <- function(X, ...) vapply(as.list(X), ...)
sapply.Date <- function(X, FUN, ...) sapply.list(X, FUN, ...)

lapply.Date <- function(X, FUN, ...) {
  f <- match.fun(FUN)
  lapply(.numbered_like(X), function(.k) f(X[[.k]], ...))
}

Summary.Date <- function(..., na.rm = FALSE) {
  if (!switch(.Generic, min = , max = , range = TRUE, sum = inherits(..1, "difftime"), FALSE)) {
    stop(.Generic, " not defined for these objects")
  }
  .like(..1, get(.Generic)(do.call(c, lapply(list(...), .in_terms_of, ..1)), na.rm = na.rm))
}

`[.difftime` <- `[.Date`
`[<-.difftime` <- `[<-.Date`
rep.difftime <- rep.Date
c.difftime <- c.Date
mean.difftime <- mean.Date
median.difftime <- median.Date
is.numeric.difftime <- is.numeric.Date
Summary.difftime <- Summary.Date
diff.difftime <- function(x, ...) .like(x, diff(.contents(x), ...))
`[[.difftime` <- `[[.POSIXct` <- `[[.Date`
lapply.difftime <- lapply.POSIXct <- lapply.Date
sapply.difftime <- sapply.POSIXct <- sapply.Date
vapply.difftime <- vapply.POSIXct <- vapply.Date
as.list.difftime <- as.list.POSIXct <- as.list.Date
`[.POSIXct` <- `[.Date`
is.numeric.POSIXct <- is.numeric.Date

# The numbers that a value stands for beside x.
.in_terms_of <- function(value, x) {
  if (.holds_strings(value) && inherits(x, "Date")) value <- as.Date(value)
  if (.certain(is.logical(value))) return(value)
  if (!.same_items(oldClass(value), oldClass(x)) || !.same_items(attr(value, "units"), attr(x, "units"))) {
    .refuse("these must all be dates, or all differences in one unit")
  }
  .contents(value)
}

as.Date <- function(x, origin) {
  if (inherits(x, "Date")) return(x)
  if (.holds_strings(x) || is.factor(x)) {
    return(.in_r("as.Date", .texts(x), .otherwise = "the strings of dates must be known before the run"))
  }
  .date(x + .contents(if (missing(origin)) .in_r("as.Date", 0) else as.Date(origin)))
}

format.Date <- function(x, format = "") {
  days <- floor(.bare(.contents(x)))
  known <- .in_r_if_known("format_days", days, format)
  texts <- if (is.null(known)) .by_item("format_days", list(days, format), c(TRUE, FALSE), tier = 3L) else known
  if (is.null(texts)) .refuse("`format` must be known before the run") else setNames(texts, names(x))
}

as.character.Date <- function(x) unname(format.Date(x))
weekdays.Date <- function(x, abbreviate = FALSE) format.Date(x, if (abbreviate) "%a" else "%A")
months.Date <- function(x, abbreviate = FALSE) format.Date(x, if (abbreviate) "%b" else "%B")

.seconds_in <- function(units) {
  switch(
    .choice(units, "secs", "mins", "hours", "days", "weeks"), secs = 1, mins = 60, hours = 3600, days = 86400, 604800
  )
}

.in_units <- function(x, units) {
  if (identical(attr(x, "units"), units)) {
    .contents(x)
  } else {
    .contents(x) * (.seconds_in(attr(x, "units")) / .seconds_in(units))
  }
}

as.double.difftime <- function(x, units = "auto") as.double(if (units == "auto") .contents(x) else .in_units(x, units))
units.difftime <- function(x) attr(x, "units")

difftime <- function(time1, time2, tz, units = "auto") {
  seconds <- function(x) {
    if (inherits(x, "Date")) {
      .contents(x) * 86400
    } else {
      if (inherits(x, "POSIXct")) .contents(x) else .refuse("use as.Date()")
    }
  }
  apart <- seconds(time1) - seconds(time2)
  least <- min(abs(apart), Inf, na.rm = TRUE)
  if (units == "auto") {
    units <- c("secs", "mins", "hours", "days")[[1L + sum(is.finite(least) & least >= c(60, 3600, 86400))]]
  }
  .time_difference(apart / .seconds_in(units), .choice(units, "secs", "mins", "hours", "days", "weeks"))
}

.is_comparison <- function(name) switch(name, "==" = , "!=" = , "<" = , "<=" = , ">" = , ">=" = TRUE, FALSE)

Ops.Date <- function(e1, e2) {
  if (missing(e2)) stop("unary ", .Generic, " not defined for \"Date\" objects")
  days <- function(x) {
    if (inherits(x, "difftime")) return(round(.in_units(x, "days")))
    if (inherits(x, "Date") || .holds_strings(x)) .contents(as.Date(x)) else if (is.null(oldClass(x))) x else .bare(x)
  }
  if (.is_comparison(.Generic)) return(get(.Generic)(days(e1), days(e2)))
  are_dates <- inherits(e1, "Date") && inherits(e2, "Date")
  if (.Generic == "-" && are_dates) return(.time_difference(days(e1) - days(e2) + 0, "days"))
  if (.Generic == "+" && !are_dates || .Generic == "-" && inherits(e1, "Date")) {
    return(.date(get(.Generic)(days(e1), days(e2))))
  }
  stop(.Generic, " not defined for \"Date\" objects")
}

Ops.difftime <- function(e1, e2) {
  if (missing(e2)) return(.like(e1, get(.Generic)(.contents(e1))))
  if (inherits(e2, "Date")) return(if (.Generic == "+") e2 + e1 else .refuse("put the date first"))
  x <- if (inherits(e1, "difftime")) e1 else e2
  are_both <- inherits(e1, "difftime") && inherits(e2, "difftime")
  if (are_both && !.likely(attr(e1, "units") == attr(e2, "units"))) .refuse("these differences are in different units")
  values <- get(.Generic)(.contents(e1), .contents(e2))
  if (.is_comparison(.Generic) || (.Generic == "/" && are_both)) return(values)
  is_defined <- switch(.Generic, "+" = , "-" = TRUE, "*" = !are_both, "/" = inherits(e1, "difftime"), FALSE)
  if (is_defined) .like(x, values) else stop("'", .Generic, "' not defined for \"difftime\" objects")
}

Math.difftime <- function(x, ...) {
  is_defined <- switch(.Generic, abs = , floor = , ceiling = , trunc = , round = , signif = , cumsum = TRUE, FALSE)
  if (is_defined) .like(x, get(.Generic)(.contents(x), ...)) else .refuse("use as.numeric() on a difference")
}

# A series has the attribute `tsp`: its first and last times, and its frequency.
.time_series <- function(values, first, frequency) {
  .object(values, list(tsp = c(first, first + (NROW(values) - 1L) / frequency, frequency)), "ts")
}

.time_of <- function(when, frequency) {
  if (length(when) > 1L) when[[1L]] + (when[[2L]] - 1) / frequency else when[[1L]] + 0
}

ts <- function(data = NA, start = 1, end, frequency = 1) {
  if (!missing(end)) .refuse("ts() takes `start` and not `end` on the device")
  if (.representation(data) != "atomic" && !is.ts(data) || is.array(data)) {
    .refuse("ts() takes one vector on the device")
  }
  if (length(data) == 0L) stop("'ts' object must have one or more observations")
  .time_series(.contents(data), .time_of(start, frequency), frequency)
}

is.ts <- function(x) inherits(x, "ts")
as.ts <- function(x) if (is.ts(x)) x else ts(x)
tsp <- function(x) if (is.ts(x)) attr(x, "tsp")
frequency <- function(x) if (is.ts(x)) tsp(x)[[3L]] else 1
time.ts <- function(x) .time_series(tsp(x)[[1L]] + (seq_len(NROW(x)) - 1L) / frequency(x), tsp(x)[[1L]], frequency(x))

cycle.ts <- function(x) {
  skipped <- round(tsp(x)[[1L]] %% 1 * frequency(x))
  .time_series((seq_len(NROW(x)) - 1 + skipped) %% frequency(x) + 1, tsp(x)[[1L]], frequency(x))
}

`[.ts` <- function(x, i, j, drop = TRUE) {
  if (!missing(i)) return(if (is.matrix(x) && nargs() > 2L) .contents(x)[i, j, drop = drop] else .contents(x)[i])
  if (missing(j)) return(x)
  column <- .contents(x)[, j, drop = drop]
  if (is.matrix(column)) .refuse("take one series at a time") else .object(column, list(tsp = tsp(x)), "ts")
}

`[<-.ts` <- function(x, ..., value) {
  values <- `[<-`(.contents(x), ..., value = value)
  if (length(values) != length(x)) stop("only replacement of elements is allowed")
  .like(x, values)
}

diff.ts <- function(x, lag = 1L, differences = 1L) {
  if (is.matrix(x) || !.likely(lag * differences < length(x))) .refuse("use as.numeric() on this series")
  .time_series(diff(.contents(x), lag, differences), tsp(x)[[1L]] + lag * differences / frequency(x), frequency(x))
}

Ops.ts <- function(e1, e2) {
  if (missing(e2)) return(.like(e1, get(.Generic)(.contents(e1))))
  x <- if (is.ts(e1)) e1 else e2
  if (is.ts(e1) && is.ts(e2) && (is.matrix(e1) || is.matrix(e2) || !.likely(all(abs(tsp(e1) - tsp(e2)) < 1e-5)))) {
    .refuse("two series must be vectors with the same times; use as.numeric()")
  }
  values <- get(.Generic)(.contents(e1), .contents(e2))
  if (length(values) != length(x)) stop("time-series/vector length mismatch")
  .like(x, values)
}

window.ts <- function(x, start = NULL, end = NULL) {
  place <- function(when) (.time_of(when, frequency(x)) - tsp(x)[[1L]]) * frequency(x) + 1
  first <- if (is.null(start)) 1 else ceiling(place(start) - 1e-5)
  last <- if (is.null(end)) length(x) else floor(place(end) + 1e-5)
  if (is.matrix(x) || !.likely(first >= 1 && first <= last && last <= length(x))) {
    .refuse("a window must lie within one series")
  }
  .time_series(.contents(x)[first:last], tsp(x)[[1L]] + (first - 1) / frequency(x), frequency(x))
}

na.omit.ts <- function(object) {
  values <- .contents(object)
  kept <- which(!is.na(values))
  if (length(kept) == 0L) stop("all times contain an NA")
  if (kept[[length(kept)]] - kept[[1L]] >= length(kept)) stop("time series contains internal NAs")
  .omits("na.action")
  start <- tsp(object)[[1L]] + (kept[[1L]] - 1) / frequency(object)
  series <- .time_series(.take(values, kept), start, frequency(object))
  .with_attribute(series, ".omitted", which(is.na(.bare(values))))
}
