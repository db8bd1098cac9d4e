# A result that is not a vector or a fixed list of them goes to the host as doubles, which src/r/deserializer.cpp reads:
#   a vector      its mode (0 to 4), its length, its items, and its names
#   a list        5, its length, its elements, and its names
#   a text        6, its site, and its details
#   attributes    7, the value without them, their number, and a name and a value for each
#   a pool        8, the starts and the cells of the deferred strings, each after its length, and then the value
# Names are a count, or -1 for none, and then that many strings. A string is its id. The attribute `.finish` names a
# function of R/host-data.R that the value goes through.

.serialize_result <- function(x) {
  value <- .serialize(x)
  if (!.defers_strings()) return(value)
  c(8, length(.pool()$starts), .pool()$starts, length(.pool()$cells), .pool()$cells, value)
}

.serialize <- function(x) {
  if (.representation(x) != "atomic") .refuse("the function must return data, and not a function")
  .check_titles(x)
  items <- c(.mode_number(x), length(x), .cells(x), .serialize_names(names(x)))
  if (is.array(x)) .with_serialized(items, .serialized_axes(x, NULL)) else items
}

.serialize_names <- function(labels) c(if (is.null(labels)) -1L else length(labels), .cells(labels))

.serialize_list <- function(x, labels) {
  each <- function(element) .serialize(element)
  elements <- if (.representation(x) == "list" && .unrolls(x)) do.call(c, .map_fields(unname(x), each)) else
    unlist(lapply(x, each), use.names = FALSE)
  c(5, length(x), elements, .serialize_names(labels))
}

.serialize.list <- function(x) .serialize_list(x, names(x))
.serialize.dynamic <- .serialize.list
.serialize.picked <- .serialize.list
.serialize.text <- function(x) c(6, unlist(.parts(x), use.names = FALSE))

# The value and its attributes are serialised already.
.with_serialized <- function(value, attributes) {
  pairs <- .unroll(length(attributes), function(k) c(.cells(names(attributes)[[k]]), attributes[[k]]))
  c(7, value, length(attributes), do.call(c, pairs))
}

.serialized_axes <- function(x, titles) {
  labels <- .three_labels(x)
  dimnames <- if (all(lengths(labels) == 0L) && is.null(titles)) {
    .serialize(NULL)
  } else if (is.matrix(x)) {
    .serialize_list(labels[1:2], titles)
  } else {
    .serialize_list(labels, titles)
  }
  list(dim = .serialize(dim(x)), dimnames = dimnames)
}

.serialized_attributes <- function(x, attributes = .other_attributes(x)) {
  omitted <- attributes[[".omitted"]]
  attributes$.omitted <- NULL
  if (!is.null(attributes[[".call"]])) attributes$.finish <- "with_call"
  if (is.data.frame(x) && !is.null(attributes[["terms"]])) attributes$.finish <- "with_predictors"
  serialized <- .map_fields(c(attributes, list(class = oldClass(x))), function(value) .serialize(value))
  if (is.null(omitted)) return(serialized)
  latest <- if (length(omitted) > 0L) structure(omitted, class = "omit") else attributes[["na.action"]]
  c(serialized, list(na.action = .serialize(latest)))
}

.serialize.object <- function(x) {
  if (!inherits(x, "try-error")) return(.with_serialized(.serialize(.contents(x)), .serialized_attributes(x)))
  .with_serialized(.serialize(""), .serialized_attributes(x, c(.other_attributes(x), .finish = "with_error_text")))
}

.serialize.factor <- .serialize.object

.serialize.table <- function(x) {
  cells <- .contents(x)
  axes <- if (.has_one_axis(x)) {
    is_bare <- is.null(names(cells)) && is.null(.titles(x))
    dimnames <- if (is_bare) .serialize(NULL) else .serialize_list(list(names(cells)), .titles(x))
    list(dim = .serialize(length(cells)), dimnames = dimnames)
  } else {
    .serialized_axes(cells, .titles(x))
  }
  items <- if (.has_one_axis(x)) unname(cells) else setNames(.bare(cells), names(cells))
  .with_serialized(.serialize(items), c(axes, .serialized_attributes(x)))
}

.serialize.data.frame <- function(x) {
  if (inherits(x, "data.table")) .refuse("a data.table cannot be returned; use as.data.frame()")
  attributes <- .other_attributes(x)
  if (inherits(x, "grouped_df")) {
    attributes$groups <- NULL
    attributes$.by <- .group_names(x)
    attributes$.finish <- "with_groups"
  }
  labels <- .row_names(x)
  row_names <- .serialize(if (is.null(labels)) c(NA, -nrow(x)) else .bare(labels))
  columns <- if (.is_hosts(.parts(x)$.data)) as.list(x) else .columns(x)
  .with_serialized(
    .serialize_list(columns, names(x)), c(list(row.names = row_names), .serialized_attributes(x, attributes))
  )
}

.serialize.formula <- function(x) {
  .serialize(.object(.in_r("formula_as_text", x, .otherwise = "a formula must be known"),
                     list(.finish = "formula_from_text"), NULL))
}

.serialize.record <- function(x) {
  if (inherits(x, "htest")) return(.serialize(.whole_test(x)))
  if (.has_whole_form(x)) return(.serialize(.whole_fit(x)))
  if (inherits(x, c("summary.lm", "summary.glm")) && .has_whole_form(x$.fit)) return(.serialize(.whole_summary(x)))
  if (!inherits(x, "condition")) {
    .refuse("of fits, only those of lm(), glm() and aov() can be returned whole; take its fields with `$`")
  }
  .with_serialized(.serialize(list(message = .parts(x)$.text, call = NULL)), .serialized_attributes(x, list()))
}
