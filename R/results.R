# Turns the parts that the device sent into what sapply() returns. A part is in `outcome$shared` if it is the same for
# all elements, and otherwise in `outcome$each`, padded to one width for every element.

mode_names <- c("NULL", "logical", "integer", "double", "character")

in_mode <- function(values, mode, strings) {
  switch(mode_names[mode + 1], "NULL" = NULL, character = strings[values + 1], as.vector(values, mode_names[mode + 1]))
}

whole_part <- function(outcome, name) c(outcome$shared[[name]], outcome$each[[name]])

element_part <- function(outcome, name, element, count, length) {
  each <- outcome$each[[name]]
  if (is.null(each)) outcome$shared[[name]] else each[(element - 1) * (length(each) / count) + seq_len(length)]
}

# An id of -1 means that the element has no names.
element_labels <- function(outcome, name, element, count, length) {
  ids <- element_part(outcome, name, element, count, length)
  if (!is.null(ids) && !isTRUE(ids[1] == -1)) outcome$strings[ids + 1]
}

element_attributes <- function(outcome, element, count, size) {
  labels <- function(name, length) element_labels(outcome, name, element, count, length)
  extents <- element_part(outcome, "dim", element, count, 2)
  if (is.null(extents) || extents[1] < 0) return(list(names = labels("names", size)))
  dimnames <- list(labels("rownames", extents[1]), labels("colnames", extents[2]))
  list(dim = extents, dimnames = if (!identical(dimnames, list(NULL, NULL))) dimnames, names = labels("names", size))
}

# `values` must be ours alone: it is changed in place, since `dim<-` would copy it, and fetch it from the device.
with_attributes <- function(values, attributes) if (!is.null(values)) .Call(C_set_attributes, values, attributes)

element_result <- function(outcome, element, count) {
  part <- function(name, length) element_part(outcome, name, element, count, length)
  size <- part("length", 1)
  values <- if (count == 1) unpadded(outcome$each$values, size, 1) else part("values", size)
  with_attributes(in_mode(values, part("mode", 1), outcome$strings), element_attributes(outcome, element, count, size))
}

sole_result <- function(outcome) element_result(outcome, 1, 1)

# The first `size` values of each element's part.
unpadded <- function(values, size, count) {
  width <- length(values) / count
  if (width == size) values else values[rep(seq_len(width) <= size, count)]
}

simplified_results <- function(outcome, size, count, labels) {
  results <- in_mode(unpadded(outcome$each$values, size, count), max(whole_part(outcome, "mode")), outcome$strings)
  if (size > 1) {
    rows <- element_labels(outcome, "names", 1, count, size)
    dimnames <- if (!is.null(rows) || !is.null(labels)) list(rows, labels)
    return(with_attributes(results, list(dim = c(size, count), dimnames = dimnames)))
  }
  ids <- if (is.null(outcome$each$names)) outcome$shared$names else unpadded(outcome$each$names, 1, count)
  if (!all(ids %in% -1)) labels <- rep_len(outcome$strings[pmax(ids, 0) + 1], count)
  with_attributes(results, list(names = labels))
}

assemble_results <- function(outcome, count, labels, simplify) {
  sizes <- range(whole_part(outcome, "length"))
  parts <- c(names(outcome$shared), names(outcome$each))
  needs_list <- c(
    isFALSE(simplify), sizes[1] != sizes[2], sizes[1] == 0,
    identical(simplify, "array") && "dim" %in% parts,
    sizes[1] == 1 && !is.null(labels) && "names" %in% parts
  )
  if (!any(needs_list)) return(simplified_results(outcome, sizes[1], count, labels))
  results <- lapply(seq_len(count), element_result, outcome = outcome, count = count)
  names(results) <- labels
  sapply(results, identity, simplify = simplify)
}
