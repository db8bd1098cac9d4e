# Changing a data frame by any subscript.

`[[<-.data.frame` <- function(x, i, j, value) {
  if (!missing(j)) {
    if (length(value) != 1L) stop("replacement has ", length(value), " rows, data has 1")
    return(.with_cells_replaced(x, i, j, value))
  }
  columns <- .columns(x)
  if (is.numeric(i) && i > length(x)) i <- .new_column_names(x, i)
  columns[[i]] <- if (!is.null(value)) .as_column(value, nrow(x), .is_tibble(x))
  if (.representation(columns) != "list") .refuse("a new column's name must be known before the run")
  .frame_like(x, columns)
}

.new_column_names <- function(x, j) {
  .in_r("new_column_names", names(x), j, .is_tibble(x), .otherwise = "a new column must be known before the run")
}

# A tibble repeats only a single value, and leaves a vector its names.
.as_column <- function(value, height, is_tidy = FALSE) {
  if (is.data.frame(value)) .refuse("a data frame cannot be a column; use cbind(), or `[[` to take its column")
  size <- NROW(value)
  fits <- if (is_tidy) size == 1L else size < height && !is.matrix(value) && isTRUE(height %% size == 0L)
  if (size != height && !fits) stop("replacement has ", size, " rows, data has ", height)
  column <- if (.certain(size == height)) value else .repeated(value, height)
  if (is_tidy || is.matrix(column) || is.list(column)) column else unname(column)
}

.repeated <- function(column, height) {
  is_vector <- .representation(column) == "atomic" && !is.matrix(column)
  if (is_vector) .recycle(column, height) else .gathered(column, .recycle(seq_len(NROW(column)), height))
}

`[<-.data.frame` <- function(x, ..., value) {
  if (...length() > 2L) stop("need 0, 1, or 2 subscripts")
  if (...length() == 1L && !missing(..1) && is.matrix(..1)) return(.with_flagged_replaced(x, ..1, value))
  j <- if (...length() == 1L) {
    if (missing(..1)) seq_along(x) else ..1
  } else {
    if (missing(..2)) seq_along(x) else ..2
  }
  if (...length() == 1L || missing(..1)) .with_columns_replaced(x, j, value) else .with_cells_replaced(x, ..1, j, value)
}

# The `names` of the columns afterwards, and the places of those that j picks.
.columns_picked <- function(x, j) {
  known <- if (.is_known(j)) .in_r_if_known("columns_picked", names(x), j, .is_tibble(x))
  if (!is.null(known)) return(list(names = known$names, at = .known(known$at)))
  at <- if (.holds_strings(j)) match(j, names(x)) else seq_along(x)[j]
  if (.likely(!anyNA(at))) list(names = names(x), at = at) else .refuse("a new column must be known before the run")
}

# Each picked column becomes `change(column, part)`, where `part` is its share of the value.
.with_changed <- function(x, j, value, count, change) {
  picked <- .columns_picked(x, j)
  width <- length(picked$at)
  if (!is.list(value) && length(value) != 1L && count > 0L && !isTRUE((count * width) %% length(value) == 0L)) {
    stop("replacement has ", length(value), " items, need ", count * width)
  }
  part_of <- function(place) {
    if (is.list(value)) {
      part <- value[[(place - 1L) %% length(value) + 1L]]
      if (.is_tibble(x) || .likely(NROW(part) <= count)) return(part)
      warning("replacement element ", place, " has ", NROW(part), " rows to replace ", count, " rows")
      return(.gathered(part, seq_len(count)))
    }
    if (.certain(width == 1L) && !is.matrix(value)) value else .column_of(.texts_if_several(value), place, count)
  }
  columns <- .columns(x)
  old <- length(columns)
  setNames(.unroll(length(picked$names), function(k) {
    place <- if (.is_known(picked$at)) .known(max(0L, seq_len(width) * (picked$at == k))) else match(k, picked$at, 0L)
    column <- if (.known(k <= old)) columns[[k]]
    if (place > 0L) change(column, part_of(place)) else column
  }), picked$names)
}

.texts_if_several <- function(value) if (is.factor(value)) as.character(value) else .bare(value)

.with_columns_replaced <- function(x, j, value) {
  if (is.null(value)) return(.frame_like(x, .columns(x)[.known(!seq_along(x) %in% .columns_picked(x, j)$at)]))
  if (.is_tibble(x) && !is.list(value) && !is.matrix(value)) value <- list(value)
  replace <- function(column, part) .as_column(part, nrow(x), .is_tibble(x))
  .frame_like(x, .with_changed(x, j, value, nrow(x), replace))
}

.with_cells_replaced <- function(x, i, j, value) {
  if (anyNA(i)) stop("missing values are not allowed in subscripted assignments of data frames")
  if (.is_tibble(x) && !is.list(value) && !is.matrix(value)) value <- list(value)
  n <- nrow(x)
  rows <- if (.holds_strings(i)) {
    .rows_named(x, i)
  } else if (.certain(is.logical(i)) || !.assumed(all(i >= 1))) {
    .existing(seq_len(n)[i])
  } else {
    as.integer(i)
  }
  # A frame with no rows is there to grow.
  grows <- .certain(n == 0L) || !.assumed(all(rows <= n))
  height <- if (grows) max(n, rows) else n
  if (grows) x <- .lengthened(x, height, value)
  .frame_like(x, .with_changed(x, j, value, length(rows), function(column, part) {
    size <- length(part)
    if (size != length(rows) && size != 1L && !(!.is_tibble(x) && isTRUE(length(rows) %% size == 0L))) {
      stop("replacement has ", size, " rows, data has ", length(rows))
    }
    if (is.null(column)) column <- .recycle(unname(part[NA_integer_]), height)
    if (is.matrix(column)) .refuse("the cells of a matrix in a data frame cannot be assigned to; use `$`")
    if (length(rows) > 0L) column[rows] <- if (.is_tibble(x)) .cast_like(part, column) else part
    column
  }))
}

# A tibble's column keeps its type, unless it has only NA.
.cast_like <- function(value, column) {
  if (is.factor(column) || .representation(column) == "object") return(value)
  is_blank <- function(x) is.logical(x) && all(is.na(x))
  if (.holds_strings(value) != .holds_strings(column)) {
    if (!is_blank(value) && !is_blank(column)) stop("Assigned data `value` must be compatible with existing data.")
    return(value)
  }
  if (.holds_strings(value) || .certain(is.double(column)) || is_blank(column)) return(value)
  cast <- if (is.logical(column)) as.logical(value) else if (is.integer(column)) as.integer(value) else value
  if (any(cast != value, na.rm = TRUE)) stop("Assigned data `value` must be compatible with existing data.")
  cast
}

# New rows take the names of a data frame's, where those are free.
.lengthened <- function(x, height, value) {
  columns <- .map_fields(.columns(x), function(column) column[.or_missing(seq_len(height), seq_len(height) <= nrow(x))])
  .frame_like(x, columns, height, if (.has_row_names(x)) .on_demand(height, {
    added <- nrow(x) + seq_len(height - nrow(x))
    if (is.data.frame(value) && nrow(value) >= length(added)) {
      lent <- .take(.row_ids(value), seq_along(added))
      is_taken <- lent %in% .row_ids(x)
      added <- `[<-`(lent, is_taken, added[is_taken])
    }
    ids <- c(.row_ids(x), added)
    if (!.likely(anyDuplicated(ids) == 0L)) ids <- .deferred(height, "unique_row_names", list(ids), "distinct")
    if (height > nrow(x)) ids else .row_names(x)
  }))
}

.with_flagged_replaced <- function(x, flags, value) {
  if (!.likely(is.logical(flags) && all(dim(flags) == dim(x)) && length(value) == 1L)) {
    .refuse("a matrix of subscripts must be logical and of the data frame's shape, with one value to assign")
  }
  columns <- .columns(x)
  .frame_like(x, setNames(.unroll(length(x), function(k) {
    column <- columns[[k]]
    is_flagged <- .bare(flags[, k]) %in% TRUE
    if (any(is_flagged)) column[is_flagged] <- if (.is_tibble(x)) .cast_like(value, column) else value
    column
  }), names(x)))
}
