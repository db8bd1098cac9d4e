# The apply family, on top of sapply() over a vector.

.numbered_like <- function(x) setNames(seq_along(x), names(x))

sapply.list <- function(X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE) {
  f <- match.fun(FUN)
  list(...)
  if (.unrolls(X) && isTRUE(simplify)) return(.simplify(lapply(X, f, ...)))
  sapply(.numbered_like(X), function(.k) f(X[[.k]], ...), simplify = simplify)
}

sapply.picked <- sapply.list
sapply.dynamic <- sapply.list
sapply.factor <- sapply.list
sapply.data.frame <- function(X, ...) sapply(as.list(X), ...)

.sapply_to_list <- function(X, FUN, ..., USE.NAMES = TRUE) {
  if (USE.NAMES && is.character(X) && is.null(names(X))) names(X) <- X
  lapply(X, FUN, ...)
}

.simplify <- function(results) {
  if (length(results) == 0L || is.list(results[[1L]])) return(results)
  sizes <- unlist(lapply(unname(results), length))
  if (.known(all(sizes == 1L), "whether an apply's results are single values")) return(unlist(results))
  if (!.known(all(sizes == sizes[[1L]] & sizes > 0L), "whether an apply's results have one length")) return(results)
  .with_axes(unlist(results), c(sizes[[1L]], length(sizes)), list(names(results[[1L]]), names(results)))
}

# The same for results whose lengths only the device knows, so that some elements may get a list and others not.
.simplify_varying <- function(results) {
  sizes <- lengths(results, use.names = FALSE)
  width <- max(sizes, 0L)
  is_even <- width > 0L && all(sizes == width)
  # This speculation comes first, since more code can be compiled for a matrix than for a list.
  if (!.assumed(is_even) && (.assumed(!is_even) || !is_even)) return(results)
  if (!.likely(!is.list(results[[1L]]))) {
    .refuse("an apply whose results are lists would make a matrix of them; use lapply()")
  }
  values <- unlist(results)
  if (width == 1L) return(values)
  .with_axes(values, c(width, length(sizes)), list(names(results[[1L]]), names(results)))
}

simplify2array <- function(x, higher = TRUE) {
  if (!is.list(x)) return(x)
  values <- if (.unrolls(x)) .simplify(x) else .simplify_varying(x)
  if (!higher || !is.array(values) || !.known(is.array(x[[1L]]), "whether the elements are matrices")) return(values)
  first <- x[[1L]]
  if (!.likely(is.matrix(first) && all(sapply(x, function(each) identical(dim(each), dim(first)))))) {
    .refuse("simplify2array() takes vectors, or matrices of one shape")
  }
  .with_axes(values, c(dim(first), length(x)), list(rownames(first), colnames(first), names(x)))
}

lapply <- function(X, FUN, ...) {
  f <- match.fun(FUN)
  if (is.data.frame(X)) X <- as.list(X)
  is_short <- .unrolls(X) || (.representation(X) == "list" && .known(length(X) <= 64L))
  # Many data frames are mostly bound together, which takes one loop and not code for each. Nor do the numbers from
  # many fits, such as those of a cross-validation, need code for each.
  is_repetitive <- is_short && !is.list(X) && .certain(length(X) > 4L) && {
    form <- .form_of_result(function(.k) f(X[[.k]], ...))
    (form$is_frame || (form$is_plain && form$is_large)) && .may_generalize()
  }
  if (is_short && !is_repetitive) {
    return(setNames(.unroll(length(X), function(.k) f(X[[.k]], ...)), names(X)))
  }
  .collect(length(X), function(.k) f(X[[.k]], ...), names(X))
}

vapply <- function(X, FUN, FUN.VALUE, ..., USE.NAMES = TRUE) {
  f <- match.fun(FUN)
  list(...)
  if (is.array(FUN.VALUE) || is.list(FUN.VALUE)) .refuse("FUN.VALUE must be a plain vector")
  checked <- function(.x) {
    value <- f(.x, ...)
    if (length(value) != length(FUN.VALUE)) {
      stop("values must be length ", length(FUN.VALUE), ", but a result is length ", length(value))
    }
    widens <- is.double(value) > is.double(FUN.VALUE) || is.numeric(value) > is.numeric(FUN.VALUE)
    if (widens || is.character(value) != is.character(FUN.VALUE)) stop("values must be of the type of FUN.VALUE")
    if (is.double(FUN.VALUE)) value <- value + 0 else if (is.integer(FUN.VALUE)) value <- value + 0L
    if (length(FUN.VALUE) == 1L) value[[1L]] else value
  }
  results <- sapply(X, checked)
  if (is.double(FUN.VALUE)) results <- results + 0 else if (is.integer(FUN.VALUE)) results <- results + 0L
  if (length(FUN.VALUE) != 1L && !is.null(names(FUN.VALUE))) rownames(results) <- names(FUN.VALUE)
  if (USE.NAMES) results else unname(results)
}

.replicate <- function(n, body, simplify) sapply(seq_len(n), function(k) body(), simplify = simplify)

mapply <- function(FUN, ..., MoreArgs = NULL, SIMPLIFY = TRUE, USE.NAMES = TRUE) {
  f <- match.fun(FUN)
  mapped <- list(...)
  more <- as.list(MoreArgs)
  sizes <- unlist(lapply(unname(mapped), length))
  turns <- seq_len(if (min(sizes) == 0L) 0L else max(sizes))
  if (!.likely(min(sizes) > 0L || max(sizes) == 0L)) .refuse("mapply() cannot mix empty and other arguments")
  if (any(length(turns) %% sizes != 0L, na.rm = TRUE)) warning("longer argument not a multiple of length of shorter")
  first <- mapped[[1L]]
  if (USE.NAMES) names(turns) <- if (is.null(names(first)) && is.character(first)) first else names(first)
  turn <- function(k) do.call(f, c(lapply(mapped, function(x) x[[(k - 1L) %% length(x) + 1L]]), more))
  sapply(turns, turn, simplify = SIMPLIFY)
}

Map <- function(f, ...) mapply(FUN = f, ..., SIMPLIFY = FALSE)

Reduce <- function(f, x, init, right = FALSE, accumulate = FALSE) {
  f <- match.fun(f)
  right <- .known(right, "`right`")
  has_init <- !missing(init)
  n <- length(x)
  if (!has_init && !.known(n > 0L, "whether Reduce() has anything to reduce")) return(if (accumulate) list())
  nth <- function(k) x[[if (right) n + 1L - k else k]]
  total <- if (has_init) init else nth(1L)
  skipped <- as.integer(!has_init)
  step <- function(k) {
    so_far <- total
    item <- nth(k + skipped)
    total <<- if (right) f(item, so_far) else f(so_far, item)
  }
  if (!.known(accumulate, "`accumulate`")) {
    if (is.list(x) && .unrolls(x)) .unroll(n - skipped, step) else for (k in seq_len(n - skipped)) step(k)
    return(total)
  }
  if (is.list(total) || !.known(length(total) == 1L, "the length of Reduce()'s value")) {
    totals <- c(list(total), lapply(seq_len(n - skipped), step))
    return(if (right) totals[rev(seq_along(totals))] else totals)
  }
  totals <- sapply(seq_len(n - skipped + 1L), function(k) {
    if (k > 1L) step(k - 1L)
    if (!.likely(length(total) == 1L)) .refuse("with `accumulate`, Reduce()'s values must all be single, or none")
    .take(total, 1L)
  })
  if (right) rev(totals) else totals
}

apply <- function(X, MARGIN, FUN, ...) {
  f <- match.fun(FUN)
  if ("simplify" %in% names(list(...))) .refuse("the argument `simplify` is not supported")
  if (is.data.frame(X)) X <- as.matrix(X)
  if (!is.array(X)) stop("dim(X) must have a positive length")
  margins <- .known(as.integer(MARGIN), "`MARGIN`")
  if (any(margins < 1L | margins > .rank(X))) stop("'MARGIN' does not match dim(X)")
  outer <- .take(dim(X), margins)
  results <- sapply(seq_len(Reduce(`*`, as.list(outer))), function(.k) f(.slice(X, margins, .k), ...))
  if (!is.matrix(results)) return(.with_axes(results, outer, .labels(X)[margins]))
  .with_axes(results, c(nrow(results), outer), c(list(rownames(results)), .labels(X)[margins]))
}

# The part of an array that apply() gives its function in the kth turn.
.slice <- function(x, margins, k) {
  others <- as.integer(unlist(as.list(seq_len(.rank(x)))[-margins]))
  inner <- .take(dim(x), others)
  if (is.matrix(x) && length(margins) == 1L) {
    return(.with_axes(if (margins == 1L) x[k, ] else x[, k], inner, .labels(x)[others]))
  }
  size <- Reduce(`*`, as.list(inner), 1L)
  .with_axes(.take(.bare(aperm(x, c(others, margins))), (k - 1L) * size + seq_len(size)), inner, .labels(x)[others])
}

# An element of cl_apply().
.apply_to_slice <- function(.k, .x, .margins, .f, ...) .f(.slice(.x, .known(unlist(.margins)), .k), ...)
