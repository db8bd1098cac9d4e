# Lists with fixed fields are in src/rlang. Two more kinds are made here, for lengths that only the device knows:
#   picked   the fields of a list at some positions
#   ragged   plain vectors, end to end
# A record is a list whose other fields R would have, so that asking for one is refused and does not give NULL.

as.list <- function(x) if (is.list(x)) x else if (is.function(x)) list(x) else lapply(x, identity)

lengths <- function(x, use.names = TRUE) {
  sizes <- if (is.array(x)) 1L + 0L * is.na(x) else vapply(x, length, 0L, USE.NAMES = !is.null(names(x)))
  if (use.names) sizes else unname(sizes)
}

as.double.list <- function(x) as.double(.single_values(x))
as.numeric.list <- as.double.list
as.integer.list <- function(x) as.integer(.single_values(x))

.single_values <- function(x) {
  if (any(lengths(x) != 1L)) stop("'list' object cannot be coerced to type 'double'")
  unlist(x, use.names = FALSE)
}

unlist <- function(x, recursive = TRUE, use.names = TRUE) {
  if (!is.list(x)) return(x)
  if (!recursive) return(if (use.names) do.call(c, as.list(x)) else unname(do.call(c, as.list(x))))
  if (is.data.frame(x)) x <- as.list(x)
  is_short <- .class(x) == "list" && (.unrolls(x) || .known(length(x) <= 64L))
  values <- if (is_short) do.call(c, lapply(x, unlist)) else .unlist_in_turn(x)
  if (use.names) values else unname(values)
}

.unlist_in_turn <- function(x) {
  if (!.likely(length(x) > 0L) && length(x) == 0L) return(NULL)
  sizes <- lengths(x, use.names = FALSE)
  values <- if (is.character(x[[1L]])) character(sum(sizes)) else logical(sum(sizes))
  is_named <- !is.null(names(x))
  filled <- 0L
  for (part in x) {
    values[filled + seq_along(part)] <- part
    filled <- filled + length(part)
    is_named <- is_named || !is.null(names(part))
  }
  setNames(values, if (is_named) .unlisted_names(values))
}

.unlisted_names <- function(x) .unknown_names(length(x), "unlist() cannot name these values; use `use.names = FALSE`")

.pick_fields <- function(x, i) .instance("picked", of = x, at = .existing(.numbered_like(x)[i]))
.existing <- function(at) if (.likely(!anyNA(at))) at else .refuse("a subscript picks a field that the list lacks")
length.picked <- function(x) length(.parts(x)$at)
names.picked <- function(x) names(.parts(x)$at)
`[.picked` <- function(x, i) .instance("picked", of = .parts(x)$of, at = .existing(.parts(x)$at[i]))
`[[.picked` <- function(x, i, exact = TRUE) .parts(x)$of[[.position_in(.parts(x)$at, i)]]
.position_in <- function(at, i) if (is.character(i)) .existing(at[i])[[1L]] else at[[i]]

.ragged <- function(n, f, labels) {
  values <- NULL
  filled <- 0L
  ends <- integer(n)
  for (k in seq_len(n)) {
    value <- f(k)
    if (is.list(value) || !.likely(is.null(dim(value)))) {
      .refuse("a list whose length is not fixed can hold only plain vectors; use sapply() or a loop")
    }
    values <- .appended(values, filled, value)
    ends[[k]] <- filled <- filled + length(value)
    # One vector holds them all, so it could not give each its own type back.
    if (k == 1L) first <- value
    alike <- is.double(value) == is.double(first) && is.logical(value) == is.logical(first) &&
      is.null(value) == is.null(first) && is.null(names(value)) == is.null(names(first))
    is_mixed <- (k > 1L && is_mixed) || !alike
  }
  values <- .take(values, seq_len(filled))
  .instance("ragged", values = values, ends = setNames(ends, labels), is_mixed = n > 0L && is_mixed)
}

# Of `values`, the first `filled` count. Their room doubles when it runs out, so that they are seldom copied.
.appended <- function(values, filled, value) {
  if (!is.null(names(value)) || !is.null(names(values))) return(c(.take(values, seq_len(filled)), value))
  if (filled + length(value) > length(values)) values <- c(values, values, value)
  values[filled + seq_along(value)] <- value
  values
}

length.ragged <- function(x) length(.parts(x)$ends)
names.ragged <- function(x) names(.parts(x)$ends)
`[.ragged` <- function(x, i) .pick_fields(x, i)

`[[.ragged` <- function(x, i, exact = TRUE) {
  if (!.likely(!.parts(x)$is_mixed)) .refuse("the vectors of a list whose length is not fixed must have one type")
  k <- .position_in(.numbered_like(x), i)
  start <- if (k > 1L) .parts(x)$ends[[k - 1L]] else 0L
  .take(.parts(x)$values, start + seq_len(.parts(x)$ends[[k]] - start))
}

unlist.ragged <- function(x, recursive = TRUE, use.names = TRUE) {
  values <- .parts(x)$values
  if (!use.names) return(unname(values))
  if (is.null(names(x))) values else setNames(values, .unlisted_names(values))
}

.record <- function(...) .instance("record", ...)

`[.record` <- function(x, i) setNames(lapply(as.list(i), function(name) x[[name]]), i)

`[[.record` <- function(x, i, exact = TRUE) {
  if (!is.character(i) || is.null(.parts(x)[[i, exact = exact]])) .refuse("this field is not computed on the device")
  .parts(x)[[i, exact = exact]]
}
