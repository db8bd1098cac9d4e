# A result that is not a vector or a fixed list of them goes to the host as doubles, which src/r/data.cpp reads:
#   a vector      its mode (0 to 4), its length, its items, and its names
#   a list        5, its length, its elements, and its names
#   a text        6, its site, and its details
#   attributes    7, the value without them, and a list of them
# Names are a count and then that many strings, and a string is its place in the program's table.

.serialize <- function(x) {
  if (.representation(x) != "atomic") .refuse("the function must return data, and not a function or a formula")
  .check_titles(x)
  items <- c(.mode_number(x), length(x), .cells(x), .serialize_names(x))
  if (is.array(x)) c(7, items, .serialize(list(dim = dim(x), dimnames = .three_labels(x)))) else items
}

.serialize_names <- function(x) c(length(names(x)), .cells(names(x)))

.serialize.list <- function(x) {
  elements <- lapply(x, function(element) .serialize(element))
  c(5, length(x), unlist(elements, use.names = FALSE), .serialize_names(x))
}

.serialize.dynamic <- .serialize.list
.serialize.picked <- .serialize.list
.serialize.text <- function(x) c(6, unlist(.parts(x), use.names = FALSE))

.serialize_with <- function(data, attributes, x) {
  c(7, .serialize(data), .serialize(c(attributes, list(class = oldClass(x)))))
}

.serialize.object <- function(x) {
  # The host makes the string of a try-error from its condition.
  .serialize_with(if (inherits(x, "try-error")) "" else .contents(x), .other_attributes(x), x)
}

.serialize.factor <- .serialize.object

.serialize.data.frame <- function(x) {
  is_numbered <- is.null(.parts(x)$.row_names)
  rows <- .parts(x)$.rows
  labels <- if (is_numbered && is.null(rows)) {
    c(NA, -nrow(x))
  } else if (is_numbered && .likely(!anyDuplicated(rows) && !anyNA(rows))) {
    rows
  } else {
    rownames(x)
  }
  .serialize_with(as.list(x), c(.other_attributes(x), list(row.names = labels)), x)
}

.serialize.record <- function(x) {
  if (!inherits(x, "condition")) .refuse("the function cannot return a whole fit or test; take its fields with `$`")
  .serialize_with(list(message = .parts(x)$.text, call = NULL), list(), x)
}
