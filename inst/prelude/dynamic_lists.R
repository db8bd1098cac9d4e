# A list whose length or types only the device knows. Its elements are entries in a `heap` (src/rlang/heap.hpp), and
# `starts` says where each is, or has NA for NULL. The list's names are those of `starts`.

.dynamic <- function(starts, heap) .instance("dynamic", list(starts = starts, heap = heap))
.starts <- function(x) .parts(x)$starts
.heap <- function(x) .parts(x)$heap
.heap_size <- function(heap) .parts(heap)$size

.as_dynamic <- function(x) x
.as_dynamic.picked <- function(x) lapply(x, identity)
.nulls <- function(n) .dynamic(.recycle(NA_integer_, n), .heap(.as_dynamic(list())))

# `list(f(1L), ..., f(n))`, with one copy of the code.
.collect <- function(n, f, labels) {
  starts <- integer(n)
  heap <- .heap(.nulls(0L))
  for (k in seq_len(n)) {
    value <- f(k)
    starts[[k]] <- .heap_size(heap)
    heap <- .store(heap, value)
  }
  .dynamic(setNames(starts, labels), heap)
}

length.dynamic <- function(x) length(.starts(x))
names.dynamic <- function(x) names(.starts(x))
`names<-.dynamic` <- function(x, value) .dynamic(setNames(.starts(x), value), .heap(x))
`[.dynamic` <- function(x, i) if (missing(i)) x else .dynamic(.starts(x)[i], .heap(x))

`[[.dynamic` <- function(x, i, exact = TRUE) {
  i <- .one_subscript(i)
  start <- if (is.character(i)) .starts(x)[i][[1L]] else .starts(x)[[i]]
  if (.likely(!is.na(start))) return(.load(.heap(x), start))
  if (!exact && !is.null(names(x)) && !.likely(i %in% names(x) || !any(startsWith(names(x), i), na.rm = TRUE))) {
    .refuse("the names of a list whose length is not fixed cannot be abbreviated")
  }
  NULL
}

`[[<-.dynamic` <- function(x, i, value) {
  i <- .one_subscript(i)
  starts <- .starts(x)
  if (is.null(value)) {
    at <- if (is.character(i)) match(i, names(starts), 0L) else i
    if (!is.character(i) && !.likely(at >= 1L)) .refuse("remove an element by its position or its name")
    return(.dynamic(starts[seq_along(starts) != trunc(at)], .heap(x)))
  }
  # Lists often grow, so the assignment below should not be left to speculate that they do not.
  if (is.character(i) && !i %in% names(starts)) starts <- c(starts, setNames(NA, i))
  if (is.numeric(i) && isTRUE(i >= length(starts) + 1)) starts <- c(starts, .recycle(NA, i - length(starts)))
  starts[[i]] <- .heap_size(.heap(x))
  .dynamic(starts, .store(.heap(x), value))
}

`[<-.dynamic` <- function(x, i, value) {
  if (is.null(value)) return(x[if (is.character(i)) !names(x) %in% i else !seq_along(x) %in% seq_along(x)[i]])
  value <- .as_dynamic(as.list(value))
  starts <- .starts(x)
  starts[i] <- .bare(.starts(value)) + .heap_size(.heap(x))
  .dynamic(starts, .store_all(.heap(x), .heap(value)))
}

.join_lists <- function(x, y) {
  x <- .as_dynamic(x)
  y <- .as_dynamic(y)
  .dynamic(c(.starts(x), .starts(y) + .heap_size(.heap(x))), .store_all(.heap(x), .heap(y)))
}

unlist.dynamic <- function(x, recursive = TRUE, use.names = TRUE) {
  if (!recursive) return(.fold("c", c, if (use.names) x else unname(x)))
  values <- NULL
  filled <- 0L
  for (k in seq_along(x)) {
    part <- unlist(x[[k]], use.names = use.names)
    if (!use.names) part <- unname(part) else if (!is.null(names(x))) part <- .named_after(part, names(x)[[k]])
    values <- .appended(values, filled, .contents_of_object(part))
    filled <- filled + length(part)
  }
  .take(values, seq_len(filled))
}

.named_after <- function(part, name) {
  if (length(part) == 0L) return(part)
  setNames(part, .on_demand(length(part), {
    if (.assumed(length(part) == 1L && is.null(names(part)))) name else .tagged_names(part, name)
  }))
}

.tagged_names <- function(part, tag) {
  own <- if (is.null(names(part))) character(length(part)) else names(part)
  if (.assumed(length(part) == 1L || all(own != ""))) return(.joined_names(.recycle(tag, length(own)), own))
  tags <- .pick(own == "" & tag != "" & length(own) > 1L, paste0(tag, seq_along(own)), tag)
  .joined_names(tags, own)
}

# The names that unlist() gives single values, from those of the list and their own.
.joined_names <- function(outer, inner) {
  .on_demand(length(outer), .pick(inner == "", outer, .pick(outer == "", inner, paste(outer, inner, sep = "."))))
}

# Of `values`, the first `filled` count. Their room doubles when it runs out, so that they are seldom copied.
.appended <- function(values, filled, value) {
  if (!is.null(names(value)) || !is.null(names(values))) return(c(.take(values, seq_len(filled)), value))
  if (filled + length(value) > length(values)) values <- c(values, values, value)
  values[filled + seq_along(value)] <- value
  values
}

# do.call() of a function that can take its arguments one at a time.
.fold <- function(name, f, parts) {
  options <- c("na.rm", "recursive", "use.names", "deparse.level", "stringsAsFactors", "make.row.names")
  if (!is.null(names(parts)) && !.likely(!any(options %in% names(parts)))) {
    .refuse("do.call() takes no options in a list whose length is not fixed")
  }
  switch(name,
    c = .bind_in_turn(f, parts),
    cbind = ,
    rbind = .bind_lines(f, parts[lengths(parts) > 0L], name == "rbind"),
    sum = , prod = , min = , max = , range = , any = , all = f(unlist(parts, use.names = FALSE)),
    .refuse("with a list whose length is not fixed, do.call() takes c, rbind, cbind, sum and their kin")
  )
}

.bind_in_turn <- function(f, parts) {
  if (!.likely(is.null(names(parts)))) .refuse("these parts cannot be named after the list's elements; use unname()")
  whole <- NULL
  for (k in seq_along(parts)) whole <- f(whole, parts[[k]])
  whole
}

.bind_lines <- function(f, parts, are_rows) {
  if (!.likely(length(parts) > 0L)) return(NULL)
  first <- parts[[1L]]
  if (are_rows && is.data.frame(first)) return(.bind_frames(parts))
  if (!is.null(dim(first))) {
    if (.likely(!any(sapply(parts, function(part) is.null(dim(part)))))) {
      return(.bind_in_turn(f, if (is.data.frame(first)) parts else unname(parts)))
    }
  } else if (!is.list(first)) {
    is_alike <- function(part) {
      is.null(dim(part)) && length(part) == length(first) && is.null(names(part)) >= is.null(names(first))
    }
    if (.likely(all(sapply(parts, is_alike)))) {
      columns <- unlist(parts, use.names = FALSE)
      columns <- .with_axes(columns, c(length(first), length(parts)), list(names(first), names(parts)))
      return(if (are_rows) t(columns) else columns)
    }
  }
  .refuse("the parts to bind must all be vectors of one length, or all matrices, or all data frames")
}
