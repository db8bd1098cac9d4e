# Turns the parts that the device sent into what sapply() returns. A part is in `outcome$shared` if it is the same for
# all elements. Otherwise the elements' own lie end to end in `outcome$each`, with `outcome$lengths` if those vary.

mode_names <- c("NULL", "logical", "integer", "double", "character")

in_mode <- function(values, mode, strings) {
  switch(mode_names[mode + 1], "NULL" = NULL, character = strings[values + 1], as.vector(values, mode_names[mode + 1]))
}

whole_part <- function(outcome, name) c(outcome$shared[[name]], outcome$each[[name]])

# A function that gives one element's own of this part.
part_reader <- function(outcome, name, count) {
  each <- outcome$each[[name]]
  if (is.null(each) || count == 1) return(function(element) if (is.null(each)) outcome$shared[[name]] else each)
  sizes <- outcome$lengths[[name]]
  if (is.null(sizes)) {
    size <- length(each) / count
    return(function(element) each[(element - 1) * size + seq_len(size)])
  }
  starts <- cumsum(as.double(sizes)) - sizes
  function(element) each[starts[element] + seq_len(sizes[element])]
}

# An id of -1 means that there are no names.
as_labels <- function(ids, strings) if (length(ids) > 0 && !isTRUE(ids[1] == -1)) strings[ids + 1]

# `values` must be ours alone: it is changed in place, since `dim<-` would copy it, and fetch it from the device.
with_attributes <- function(values, attributes) if (!is.null(values)) .Call(C_set_attributes, values, attributes)

listed_results <- function(outcome, count) {
  parts <- c("values", "mode", "names", "dim", "rownames", "colnames")
  read <- sapply(parts, part_reader, outcome = outcome, count = count)
  lapply(seq_len(count), function(element) {
    labels <- function(part) as_labels(read[[part]](element), outcome$strings)
    shape <- NULL
    if (isTRUE(read$dim(element)[1] >= 0)) {
      dimnames <- list(labels("rownames"), labels("colnames"))
      shape <- list(dim = read$dim(element), dimnames = if (!identical(dimnames, list(NULL, NULL))) dimnames)
    }
    values <- in_mode(read$values(element), read$mode(element), outcome$strings)
    with_attributes(values, c(shape, list(names = labels("names"))))
  })
}

sole_result <- function(outcome) listed_results(outcome, 1)[[1]]

simplified_results <- function(outcome, size, count, labels) {
  results <- in_mode(outcome$each$values, max(whole_part(outcome, "mode")), outcome$strings)
  if (size > 1) {
    rows <- as_labels(part_reader(outcome, "names", count)(1), outcome$strings)
    dimnames <- if (!is.null(rows) || !is.null(labels)) list(rows, labels)
    return(with_attributes(results, list(dim = c(size, count), dimnames = dimnames)))
  }
  ids <- whole_part(outcome, "names")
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
  results <- listed_results(outcome, count)
  names(results) <- labels
  sapply(results, identity, simplify = simplify)
}
