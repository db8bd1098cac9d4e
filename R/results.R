# The device's results come `side_by_side` if sapply() would lay them so, and otherwise `listed`.

# `values` must be ours alone: it is changed in place, since `dim<-` would copy it, and fetch it from the device.
with_attributes <- function(values, ...) .Call(C_set_attributes, values, list(...))

sole_result <- function(outcome) outcome$listed[[1]]

with_labels <- function(results, labels) {
  if (is.null(labels)) return(results)
  if (!is.matrix(results)) return(with_attributes(results, names = labels))
  with_attributes(results, dimnames = list(rownames(results), labels))
}

sapply_results <- function(outcome, labels, simplify) {
  if (is.null(outcome$listed)) return(with_labels(outcome$side_by_side, labels))
  results <- with_labels(outcome$listed, labels)
  if (isFALSE(simplify)) results else simplify2array(results, higher = identical(simplify, "array"))
}

# Whatever is out of the ordinary, errors included, is left to vapply() itself.
vapply_results <- function(outcome, labels, template, use_names, call) {
  results <- outcome$side_by_side
  types <- c("logical", "integer", "double")
  fits <- typeof(results) == typeof(template) || isTRUE(match(typeof(results), types) < match(typeof(template), types))
  size <- if (is.matrix(results)) nrow(results) else 1
  if (!is.null(results) && fits && size == length(template) && is.null(attributes(template))) {
    if (typeof(results) != typeof(template)) storage.mode(results) <- typeof(template)
    if (!use_names || !is.null(names(results))) results <- unname(results)
    return(with_labels(results, labels))
  }
  listed <- if (is.null(results)) outcome$listed else if (is.matrix(results)) asplit(results, 2) else as.list(results)
  if (is.matrix(results)) listed <- lapply(listed, c)
  names(listed) <- labels
  withCallingHandlers(
    vapply(listed, identity, template, USE.NAMES = use_names),
    error = function(error) stop(new_error("clstats_error", conditionMessage(error), call))
  )
}

# The same for apply(), which is given the results of the cells of an array with these margins.
apply_results <- function(outcome, extents, labels, simplify) {
  results <- outcome$side_by_side
  if (is.null(results) || !is.null(names(labels))) {
    listed <- outcome$listed
    if (is.null(listed)) listed <- if (is.matrix(results)) lapply(asplit(results, 2), c) else as.list(results)
    cells <- array(seq_along(listed), c(extents, 1), if (!is.null(labels)) c(labels, list(NULL)))
    return(apply(cells, seq_along(extents), function(k) listed[[k]], simplify = simplify))
  }
  if (is.matrix(results)) {
    extents <- c(nrow(results), extents)
    labels <- c(list(rownames(results)), if (is.null(labels)) vector("list", length(extents) - 1) else labels)
  } else if (!is.null(names(results))) {
    results <- unname(results)
  }
  if (length(extents) == 1) return(with_labels(results, labels[[1]]))
  with_attributes(results, dim = extents, dimnames = if (any(lengths(labels) > 0)) labels)
}
