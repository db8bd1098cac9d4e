# A data frame is a list of columns as `.data`, all `.height` long, and the `.rows` of them that it shows, or NULL for
# all. Its `.row_names` are strings, NULL if they are automatic, or TRUE if they are not kept.

.frame <- function(columns, height, row_names, rows = NULL) {
  .instance("data.frame", list(.data = columns, .height = height, .row_names = row_names, .rows = rows), "data.frame")
}

.data_frame <- function(columns, makes_factors) {
  is_empty <- function(column) .known(is.null(column) || (is.list(column) && length(column) == 0L), "a column's type")
  if (length(columns) == 0L || all(unlist(lapply(unname(columns), is_empty)))) return(.frame(list(), 0L, NULL))
  height <- do.call(max, lapply(unname(columns), length))
  lapply(columns, function(column) {
    if (length(column) != height && (length(column) == 0L || height %% length(column) != 0L)) {
      stop("arguments imply differing number of rows")
    }
  })
  is_factor <- function(column) .known(makes_factors && is.character(column), "`stringsAsFactors`")
  as_column <- function(column) .as_column(if (is_factor(column)) factor(column) else column, height)
  .frame(lapply(columns, as_column), height, .row_names_from(columns, height))
}

# The first column that has names lends them to the rows.
.row_names_from <- function(columns, height, k = 1L) {
  if (k > length(columns)) return(NULL)
  labels <- names(columns[[k]])
  if (.known(is.null(labels), "whether a column has names")) return(.row_names_from(columns, height, k + 1L))
  .on_demand(height, {
    if (.likely(length(labels) == height && anyDuplicated(labels) == 0L && any(labels != ""))) labels else .lost_names()
  })
}

.lost_names <- function() .refuse("these row names are not kept; use unname()")
.row_labels <- function(n) .in_r("row_labels", n, .otherwise = "these row names are not kept; use unname()")
.is_numbered <- function(x) is.null(.parts(x)$.row_names) && is.null(.parts(x)$.rows)

.as_column <- function(x, height) {
  if (is.list(x) || is.array(x) || .representation(x) == "object") {
    .refuse("a data frame that is made in the function takes only vectors and factors")
  }
  unname(.recycle(x, height))
}

.shown <- function(x, column) {
  rows <- .parts(x)$.rows
  if (is.null(rows) || is.null(column)) return(column)
  if (is.matrix(column)) column[rows, , drop = FALSE] else column[rows]
}

length.data.frame <- function(x) length(.parts(x)$.data)
names.data.frame <- function(x) names(.parts(x)$.data)
colnames.data.frame <- names.data.frame
dim.data.frame <- function(x) c(if (is.null(.parts(x)$.rows)) .parts(x)$.height else length(.parts(x)$.rows), length(x))

rownames.data.frame <- function(x) {
  labels <- .parts(x)$.row_names
  rows <- .parts(x)$.rows
  if (is.character(labels) && is.null(rows)) return(labels)
  .on_demand(nrow(x), {
    # R makes repeated names unique.
    if (is.logical(labels) || !.likely(anyDuplicated(rows) == 0L && !anyNA(rows))) .lost_names()
    .shown(x, if (is.null(labels)) .row_labels(.parts(x)$.height) else labels)
  })
}

`names<-.data.frame` <- function(x, value) .with_part(x, ".data", setNames(.parts(x)$.data, value))
`colnames<-.data.frame` <- `names<-.data.frame`

as.list.data.frame <- function(x) {
  if (is.null(.parts(x)$.rows)) .parts(x)$.data else lapply(.parts(x)$.data, function(column) .shown(x, column))
}

`[[.data.frame` <- function(x, i, j, exact = TRUE) {
  if (missing(j)) .shown(x, .parts(x)$.data[[i, exact = exact]]) else x[[j]][[.row_numbers(x)[[i]]]]
}

.row_numbers <- function(x) setNames(seq_len(nrow(x)), rownames(x))

`[.data.frame` <- function(x, ..., drop = TRUE) {
  parts <- .parts(x)
  if (...length() > 2L) stop("incorrect number of dimensions")
  if (...length() == 1L) {
    return(if (missing(..1)) x else .frame(.some_columns(x, ..1), parts$.height, parts$.row_names, parts$.rows))
  }
  rows <- if (missing(..1)) parts$.rows else .some_rows(x, ..1)
  part <- .frame(if (missing(..2)) parts$.data else .some_columns(x, ..2), parts$.height, parts$.row_names, rows)
  if (!missing(drop) && isTRUE(drop) && !.known(length(part) == 1L)) .refuse("`drop = TRUE` needs a single column")
  if (drop && !.known(length(part) != 1L, "whether one column is taken")) part[[1L]] else part
}

.some_columns <- function(x, j) {
  if (is.matrix(j)) .refuse("a data frame cannot take a matrix of subscripts; use as.matrix()")
  columns <- .parts(x)$.data[j]
  unknown <- "a column that is taken twice must be known before the run"
  if (.representation(columns) != "list") {
    return(if (.likely(anyDuplicated(names(columns)) == 0L)) columns else .refuse(unknown))
  }
  if (.known(length(columns) < 2L)) return(columns)
  setNames(columns, .in_r("make.unique", names(columns), .otherwise = unknown))
}

.some_rows <- function(x, i) {
  rows <- if (is.character(i)) .bare(.existing(.row_numbers(x)[i])) else seq_len(nrow(x))[i]
  if (is.null(.parts(x)$.rows)) rows else .parts(x)$.rows[rows]
}

`[[<-.data.frame` <- function(x, i, value) {
  if (!is.null(value) && length(value) != nrow(x) && !isTRUE(nrow(x) %% length(value) == 0L)) {
    stop("replacement has ", length(value), " rows, data has ", nrow(x))
  }
  columns <- as.list(x)
  columns[[i]] <- if (!is.null(value)) .as_column(value, nrow(x))
  if (is.null(.parts(x)$.rows)) .with_part(x, ".data", columns) else .frame(columns, nrow(x), TRUE)
}

as.matrix.data.frame <- function(x) {
  values <- unlist(x, use.names = FALSE)
  if (!.likely(length(values) == nrow(x) * length(x))) .refuse("as.matrix() needs columns that are plain vectors")
  if (!.likely(length(values) > 0L) && length(values) == 0L) values <- logical()
  .with_axes(values, dim(x), list(if (!.is_numbered(x)) rownames(x), names(x)))
}

t.data.frame <- function(x) t(as.matrix(x))
is.na.data.frame <- function(x) is.na(as.matrix(x))
as.double.data.frame <- function(x) as.double(as.list(x))
as.numeric.data.frame <- as.double.data.frame
sum.data.frame <- function(x, ...) sum(as.matrix(x), ...)
min.data.frame <- function(x, ...) min(as.matrix(x), ...)
max.data.frame <- function(x, ...) max(as.matrix(x), ...)

rbind.data.frame <- function(...) Reduce(.stacked, list(...))

.stacked <- function(x, y) {
  if (is.null(x) || is.null(y)) return(if (is.null(x)) y else x)
  if (!is.data.frame(x) || !is.data.frame(y)) .refuse("rbind() takes data frames only with other data frames")
  if (.known(length(x) == 0L || length(y) == 0L)) return(if (.known(length(x) == 0L)) y else x)
  if (length(x) != length(y)) stop("numbers of columns of arguments do not match")
  columns <- .unroll(length(x), function(k) {
    below <- y[[.known(names(x)[[k]])]]
    if (is.null(below)) stop("names do not match previous names")
    if (!is.factor(x[[k]]) && !is.factor(below)) return(.as_column(c(x[[k]], below), nrow(x) + nrow(y)))
    if (!.likely(identical(levels(x[[k]]), levels(below)))) .refuse("rbind() needs factors with the same levels")
    .with_codes(below, c(as.integer(x[[k]]), as.integer(below)))
  })
  .frame(setNames(columns, names(x)), nrow(x) + nrow(y), if (!.is_numbered(x) || !.is_numbered(y)) TRUE)
}
