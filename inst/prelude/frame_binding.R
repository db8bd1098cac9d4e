# Data frames one above another.

rbind.data.frame <- function(..., deparse.level, make.row.names = TRUE, stringsAsFactors = FALSE, factor.exclude) {
  .refuse_arguments(factor.exclude = !missing(factor.exclude))
  if (.known(stringsAsFactors)) .refuse("rbind() does not make factors; use factor()")
  parts <- list(...)
  parts <- parts[.known(unlist(.map_fields(parts, function(part) !.certain(length(part) == 0L))))]
  if (length(parts) == 0L) return(.frame(list(), 0L, NULL))
  are_frames <- .known(unlist(.map_fields(unname(parts), is.data.frame)))
  model <- if (.known(any(are_frames))) parts[are_frames][[1L]]
  are_vectors <- .known(unlist(.map_fields(unname(parts), function(part) !is.list(part) && !is.matrix(part))))
  parts <- .map_fields(parts, function(part) .as_new_rows(part, model))
  whole <- Reduce(function(above, y) .for_each_kind(above, function(x) .one_above(x, y)), parts)
  row_names <- if (make.row.names) .bound_row_names(parts, nrow(whole), are_vectors)
  .for_each_kind(whole, function(x) .with_row_names(x, row_names))
}

.as_new_rows <- function(part, model) {
  if (is.data.frame(part)) return(part)
  if (is.matrix(part) || (is.list(part) && !is.null(names(part)))) return(as.data.frame(part, optional = TRUE))
  if (is.null(model) || nrow(model) == 0L) {
    .refuse("R would name the columns after a first row's values; make it a data frame")
  }
  if (length(part) != length(model)) .refuse("a new row needs a value for each column")
  cells <- .unroll(length(model), function(k) part[[k]])
  .side_by_side(setNames(cells, names(model)), NULL, FALSE, FALSE)
}

# A frame with no rows has no say in the columns.
.one_above <- function(x, y) {
  if (.settled(nrow(y) == 0L) && !.same_columns(x, y)) return(x)
  are_alike <- .same_columns(x, y) && .same_items(oldClass(x), oldClass(y)) &&
    length(.other_attributes(x)) + length(.other_attributes(y)) == 0L
  if (!are_alike && .settled(nrow(x) == 0L && nrow(y) > 0L)) return(y)
  if (length(x) != length(y)) stop("numbers of columns of arguments do not match")
  places <- .known(.in_r("column_places", names(x), names(y), .otherwise = "the names of the columns must be known"))
  if (anyNA(places)) stop("names do not match previous names")
  columns <- .unroll(length(x), function(k) {
    above <- x[[k]]
    below <- y[[places[[k]]]]
    if (.settled(nrow(y) == 0L)) above else if (.settled(nrow(x) == 0L)) below else .combined(above, below, FALSE)
  })
  .frame_like(x, setNames(columns, names(x)), nrow(x) + nrow(y), NULL)
}

.same_columns <- function(x, y) .in_r("identical", names(x), names(y), .otherwise = "the names must be known")

# Two pieces of a column, by the rules of rbind() or of the tidyverse.
.combined <- function(a, b, is_tidy) {
  if (is.matrix(a) || is.matrix(b)) return(rbind(a, b, deparse.level = 0))
  is_blank <- function(x) .certain(is.logical(x)) && .assumed(all(is.na(x)))
  if (!is.null(oldClass(a)) && is_blank(b)) b <- a[.recycle(NA_integer_, length(b))]
  if (!is.null(oldClass(b)) && is_tidy && is_blank(a)) a <- b[.recycle(NA_integer_, length(a))]
  if (is.factor(a) && !is_tidy && .holds_strings(b)) b <- factor(b, unique(b))
  if (is.factor(a) && is.factor(b)) {
    if (!.likely(is.ordered(a) == is.ordered(b) && (!is.ordered(a) || identical(levels(a), levels(b))))) {
      .refuse("ordered factors must have the same levels to be bound")
    }
    return(c(a, b))
  }
  if (is.factor(a) && !is_tidy) .refuse("a factor can be bound only to factors and strings")
  a <- .texts(a)
  b <- .texts(b)
  .check_combinable(a, b, is_tidy)
  if (is.null(oldClass(a)) != is.null(oldClass(b))) .refuse("these columns are of different classes")
  c(a, b)
}

.check_combinable <- function(a, b, is_tidy) {
  is_number <- function(x) !.holds_strings(x) && !(is.logical(x) && all(is.na(x)))
  if (is_tidy && ((.holds_strings(a) && is_number(b)) || (.holds_strings(b) && is_number(a)))) {
    stop("Can't combine strings and numbers.")
  }
}

.height_of <- function(part) if (is.null(part) || length(part) == 0L) 0L else NROW(part)

# Whether all the parts can be seen to have automatic row names.
.are_numbered <- function(parts) {
  is_numbered <- function(part) .certain(is.null(part) || is.null(.row_names(part)))
  if (.unrolls(parts)) return(.known(all(unlist(.map_fields(unname(parts), is_numbered)))))
  .form_of_result(function(k) .for_each_kind(parts[[k]], function(part) if (!is_numbered(part)) 0))$is_null
}

.bound_row_names <- function(parts, height, are_vectors = NULL) {
  if (is.null(names(parts)) && .are_numbered(parts)) return(NULL)
  .on_demand(height, {
    heights <- vapply(parts, .height_of, 0L, USE.NAMES = FALSE)
    ids <- .stacked_row_ids(parts, heights, is.null(names(parts)))
    numbers <- ids$numbers
    # A row that was a vector is named after its place.
    if (!is.null(are_vectors) && is.null(names(parts))) {
      places <- cumsum(heights)[are_vectors]
      numbers[places] <- places
    }
    if (is.null(names(parts)) && .likely(all(is.na(ids$labels)) && all(tabulate(numbers) <= 1L))) {
      if (!all(numbers == seq_along(numbers))) numbers
    } else {
      .deferred(height, "bound_row_names", list(numbers, ids$labels, heights, names(parts)), "distinct")
    }
  })
}

# The row names that are `numbers`, and those that are `labels`. Rows that count from 1 may go on counting.
.stacked_row_ids <- function(parts, heights, is_counting) {
  numbers <- .recycle(NA_integer_, sum(heights))
  labels <- .recycle(NA_character_, sum(heights))
  filled <- 0L
  for (part in parts) {
    if (!is.null(part) && .height_of(part) > 0L) {
      own <- .row_ids(part)
      at <- filled + seq_along(own)
      if (.holds_strings(own)) {
        labels[at] <- own
      } else {
        numbers[at] <- if (is_counting && all(own == at - filled)) at else own
      }
      is_counting <- is_counting && all(numbers[at] == at) %in% TRUE
      filled <- filled + length(own)
    }
  }
  list(numbers = numbers, labels = labels)
}

# One column, from a list whose length only the device knows. It takes time in proportion to the rows.
.stacked <- function(parts, heights, column_of, is_tidy = FALSE) {
  .for_first_part(parts, heights, function(first) {
    model <- column_of(first)
    if (is.matrix(model) || is.list(model)) .refuse("these parts cannot be bound, since a column is a matrix or a list")
    values <- unname(model[.recycle(NA_integer_, sum(heights))])
    labels <- if (is_tidy && !is.null(names(model))) character(length(values))
    filled <- 0L
    for (part in parts) {
      if (!is.null(part) && .height_of(part) > 0L) {
        piece <- .for_each_kind(part, column_of)
        at <- filled + seq_along(piece)
        values <- .with_piece(values, at, piece, is_tidy)
        if (!is.null(labels) && !is.null(names(piece))) labels[at] <- names(piece)
        filled <- filled + length(piece)
      }
    }
    if (is.null(labels)) values else setNames(values, labels)
  })
}

.with_piece <- function(values, at, piece, is_tidy) {
  if (!.same_items(oldClass(values), oldClass(piece)) && !.likely(is.logical(piece) && all(is.na(piece)))) {
    .refuse("a column must have one class in all the parts")
  }
  if (is.factor(piece) && is.factor(values)) {
    if (.assumed(.same_levels(piece, values))) return(.with_codes(values, `[<-`(.codes(values), at, as.integer(piece))))
    values <- .with_part(values, "levels", union(levels(values), levels(piece)))
  } else if (!is.factor(values)) {
    .check_combinable(values, piece, is_tidy)
  }
  values[at] <- piece
  values
}

# f of the first part that has rows, or else of the first that is not NULL; or NULL.
.for_first_part <- function(parts, heights, f) {
  is_there <- vapply(parts, function(part) {
    !is.null(part) && !(is.list(part) && length(part) == 0L)
  }, NA, USE.NAMES = FALSE)
  k <- .first_where(if (any(heights > 0L)) heights > 0L else is_there)
  if (!.likely(k <= length(parts))) return(NULL)
  .for_each_kind(parts[[k]], function(first) {
    if (.certain(is.null(first) || (is.list(first) && length(first) == 0L))) .unreachable() else f(first)
  })
}

# Vectors or data frames, end to end, from a list whose length only the device knows.
.stacked_rows <- function(parts, is_tidy) {
  heights <- vapply(parts, .height_of, 0L, USE.NAMES = FALSE)
  .for_first_part(parts, heights, function(first) {
    if (!is.data.frame(first)) return(.stacked(parts, heights, identity, is_tidy))
    is_alike <- function(part) .height_of(part) == 0L || (is.data.frame(part) && .same_columns(part, first))
    if (!.likely(all(vapply(parts, function(part) .for_each_kind(part, is_alike), NA)))) {
      .refuse("the data frames to bind must have the same columns")
    }
    columns <- .unroll(length(first), function(k) {
      column_of <- function(part) if (.certain(is_alike(part) && length(part) >= k)) part[[k]] else .unreachable()
      if (is_tidy) .stacked(parts, heights, column_of, TRUE) else .optional(.stacked(parts, heights, column_of))
    })
    .frame_like(first, setNames(columns, names(first)), sum(heights), NULL)
  })
}

.bind_frames <- function(parts) {
  whole <- .stacked_rows(parts, FALSE)
  if (is.null(whole)) NULL else .with_row_names(whole, .bound_row_names(parts, nrow(whole)))
}
