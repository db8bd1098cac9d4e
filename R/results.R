# The device's results come `side_by_side` if sapply() would lay them so, and otherwise `listed`.

# `values` must be ours alone: it is changed in place, since `dim<-` would copy it, and fetch it from the device.
with_attributes <- function(values, ...) .Call(C_set_attributes, values, list(...))

sole_result <- function(outcome) outcome$listed[[1]]

listed_results <- function(outcome) {
  block <- outcome$side_by_side
  if (is.null(block)) return(outcome$listed)
  if (is.matrix(block)) return(unname(lapply(asplit(block, 2), c)))
  if (is.null(names(block))) as.list(block) else lapply(seq_along(block), function(k) block[k])
}

# The outcome holds the results of the elements that did not fail. This gives the others NA, in the shape of those.
with_failed_elements <- function(outcome, task, count) {
  if (length(outcome$failed) == 0) return(outcome)
  has_result <- !seq_len(count) %in% vapply(outcome$failed, `[[`, 0L, "element")
  positions <- ifelse(has_result, cumsum(has_result), NA_integer_)
  fill <- function(results) {
    block <- results$side_by_side
    if (is.matrix(block)) return(list(side_by_side = block[, positions, drop = FALSE]))
    if (!is.null(block)) {
      return(list(side_by_side = stats::setNames(block[positions], names(block)[pmax(cumsum(has_result), 1)])))
    }
    models <- if (is.null(task$template)) results$listed else list(task$template)
    list(listed = replace(results$listed[positions], !has_result, list(missing_like(models, task$simplify))))
  }
  if (is.null(outcome$by_field)) fill(outcome) else list(by_field = lapply(outcome$by_field, fill))
}

missing_like <- function(results, simplify) {
  if (isFALSE(simplify) || length(unique(lengths(results))) != 1 || length(results[[1]]) == 0) return(NA)
  model <- results[[1]]
  model[] <- NA
  model
}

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
  listed <- listed_results(outcome)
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
    listed <- listed_results(outcome)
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
