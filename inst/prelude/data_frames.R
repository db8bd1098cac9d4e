# A data frame is a list of columns as `.data`, and its `.height`. If the columns are R's, a subset leaves them as they
# are and lists the `.rows` that it shows, so that it costs nothing for a column that is not read.
#
# Its `.row_names` are integers or strings, or NULL if they are automatic. They are mostly made on demand, and until
# then seem to be strings. So code must not ask of their type unless it also reads them.

.frame <- function(columns, height, row_names, rows = NULL, attributes = NULL, classes = "data.frame") {
  parts <- list(.data = columns, .height = height, .row_names = row_names, .rows = rows)
  .instance("data.frame", c(parts, attributes), classes)
}

# Of the class of x.
.frame_like <- function(x, columns, height = nrow(x), row_names = .row_names(x), rows = NULL,
                        attributes = .other_attributes(x)) {
  frame <- .frame(columns, height, row_names, rows, attributes, oldClass(x))
  if (inherits(x, "grouped_df")) .grouped_by(frame, .in_r("intersect", .group_names(x), names(columns))) else frame
}

.row_names <- function(x) .parts(x)$.row_names
.row_ids <- function(x) if (is.null(.row_names(x))) seq_len(nrow(x)) else .row_names(x)
.typed_row_ids <- function(x) {
  # To ask for their values is to demand them.
  if (.holds_strings(.row_names(x))) .domain(.row_names(x))
  .row_ids(x)
}
.with_row_names <- function(x, value) .frame_like(x, .parts(x)$.data, row_names = value, rows = .parts(x)$.rows)
.row_labels <- function(n) as.character(seq_len(n))
.is_tibble <- function(x) inherits(x, "tbl_df")
.has_row_names <- function(x) !inherits(x, c("tbl_df", "data.table"))

# A column's items or rows, at positions that are in range.
.gathered <- function(column, rows) {
  if (is.matrix(column) || is.data.frame(column)) return(column[rows, , drop = FALSE])
  if (.representation(column) == "object") column[rows] else .items(column, rows)
}

.shown <- function(x, column) {
  rows <- .parts(x)$.rows
  if (is.null(rows) || is.null(column)) column else .gathered(column, rows)
}

# As a list with fixed fields.
.columns <- function(x) {
  if (is.null(.parts(x)$.rows)) .parts(x)$.data else .map_fields(.parts(x)$.data, function(column) .shown(x, column))
}

as.list.data.frame <- function(x) {
  if (is.null(.parts(x)$.rows)) .parts(x)$.data else lapply(.parts(x)$.data, function(column) .shown(x, column))
}

length.data.frame <- function(x) length(.parts(x)$.data)

# As constants, they stay known where paths with R's columns and with computed ones meet.
names.data.frame <- function(x) {
  labels <- if (.certain(length(x) == 0L)) character() else names(.parts(x)$.data)
  if (.is_known(labels) && !is.null(labels)) .known(labels) else labels
}

colnames.data.frame <- names.data.frame
dim.data.frame <- function(x) c(.parts(x)$.height, length(x))
nrow.data.frame <- function(x) .parts(x)$.height
NROW.data.frame <- nrow.data.frame
c.data.frame <- function(...) do.call(c, lapply(list(...), function(x) if (is.data.frame(x)) .columns(x) else x))

`names<-.data.frame` <- function(x, value) {
  if (inherits(x, "grouped_df")) .refuse("use rename() on grouped data")
  .with_part(x, ".data", setNames(.parts(x)$.data, value))
}
`colnames<-.data.frame` <- `names<-.data.frame`

rownames.data.frame <- function(x) .on_demand(nrow(x), as.character(.row_ids(x)))
row.names <- function(x) rownames(x)
`row.names<-` <- function(x, value) `rownames<-`(x, value)
dimnames.data.frame <- function(x) list(rownames(x), names(x))
`dimnames<-.data.frame` <- function(x, value) `names<-`(`rownames<-`(x, value[[1L]]), value[[2L]])

`rownames<-.data.frame` <- function(x, value) {
  if (.certain(is.null(value))) return(.with_row_names(x, NULL))
  if (!.has_row_names(x)) .refuse("a tibble takes no row names; use as.data.frame()")
  value <- if (.certain(is.integer(value)) && !is.factor(value)) .bare(value) else as.character(value)
  if (length(value) != nrow(x)) stop("invalid 'row.names' length")
  if (anyDuplicated(value) > 0L) stop("duplicate 'row.names' are not allowed")
  if (anyNA(value)) stop("missing values in 'row.names' are not allowed")
  .with_row_names(x, value)
}

`[[.data.frame` <- function(x, i, j, exact = TRUE) {
  if (missing(j)) return(.shown(x, .parts(x)$.data[[i, exact = exact]]))
  x[[j]][[if (.holds_strings(i)) .rows_named(x, i) else i]]
}

`[.data.frame` <- function(x, ..., drop = !.is_tibble(x)) {
  if (...length() > 2L) stop("incorrect number of dimensions")
  if (...length() == 1L) {
    if (missing(..1)) return(x)
    return(if (is.matrix(..1)) as.matrix(x)[..1] else .with_some_columns(x, ..1))
  }
  part <- if (missing(..2)) x else .with_some_columns(x, ..2)
  if (!missing(..1)) part <- .with_some_rows(part, ..1)
  if (!missing(drop) && isTRUE(drop) && !.known(length(part) == 1L)) .refuse("`drop = TRUE` needs a single column")
  if (drop && !.known(length(part) != 1L, "whether one column is taken")) part[[1L]] else part
}

.with_some_columns <- function(x, j) {
  are_there <- if (.is_known(j)) .in_r_if_known("has_columns", names(x), j)
  if (is.null(are_there)) are_there <- if (.holds_strings(j)) all(j %in% names(x)) else !anyNA(seq_along(x)[j])
  if (!are_there) stop("undefined columns selected")
  columns <- .parts(x)$.data[j]
  unknown <- "a column that is taken twice must be known before the run"
  if (.representation(columns) != "list") {
    if (!.likely(anyDuplicated(names(columns)) == 0L)) .refuse(unknown)
  } else if (!.is_tibble(x) && .known(length(columns) > 1L)) {
    names(columns) <- .in_r("make.unique", names(columns), .otherwise = unknown)
  }
  .frame_like(x, columns, rows = .parts(x)$.rows, attributes = if (.is_tibble(x)) .other_attributes(x))
}

.with_all_columns <- function(x) {
  if (.is_tibble(x)) x else .frame_like(x, .parts(x)$.data, rows = .parts(x)$.rows, attributes = NULL)
}

.rows_named <- function(x, i) {
  rows <- match(i, rownames(x))
  if (!(inherits(x, "anova") && .certain(length(i) == 1L)) && .assumed(!anyNA(rows))) return(rows)
  # A name may be given by its start, as is usual for the padded ones of summary(aov()).
  rows <- unlist(.unroll(.known(length(i), "the number of rows named"), function(k) {
    is_started <- startsWith(rownames(x), i[[k]]) & i[[k]] != ""
    if (!is.na(rows[[k]]) || sum(is_started, na.rm = TRUE) != 1L) rows[[k]] else which.max(is_started)
  }))
  if (.likely(!anyNA(rows))) rows else .refuse("a row's name must exist, or be the start of just one")
}

.with_some_rows <- function(x, i) {
  are_flags <- .certain(is.logical(i))
  if (are_flags && .is_tibble(x) && length(i) != 1L && length(i) != nrow(x)) {
    stop("Logical subscript `i` must be size 1 or ", nrow(x), ", not ", length(i), ".")
  }
  if (are_flags && .assumed(length(i) == nrow(x) && !anyNA(i))) return(.frame_rows(x, .which(.bare(i)), TRUE))
  rows <- if (.holds_strings(i)) .rows_named(x, i) else seq_len(nrow(x))[i]
  if (!are_flags && .assumed(!anyNA(rows))) return(.frame_rows(x, rows))
  columns <- .map_fields(.columns(x), function(each) if (is.matrix(each)) each[rows, , drop = FALSE] else each[rows])
  .frame_like(x, columns, length(rows), .names_of_rows(x, rows, FALSE))
}

# At positions that are in range.
.frame_rows <- function(x, rows, are_distinct = FALSE, row_names = .names_of_rows(x, rows, are_distinct)) {
  columns <- .parts(x)$.data
  if (.representation(columns) == "list" && !.is_hosts(columns) && is.null(.parts(x)$.rows)) {
    return(.frame_like(x, .map_fields(columns, function(column) .gathered(column, rows)), length(rows), row_names))
  }
  .frame_like(x, columns, length(rows), row_names, .rows_below(x, rows))
}

.rows_below <- function(x, rows) if (is.null(.parts(x)$.rows)) rows else .take(.parts(x)$.rows, rows)

.names_of_rows <- function(x, rows, are_distinct) {
  if (!.has_row_names(x)) return(NULL)
  if (.certain(length(rows) == 0L)) return(if (!is.null(.row_names(x))) .row_names(x)[0L])
  .on_demand(length(rows), {
    picked <- .row_ids(x)[rows]
    is_clean <- are_distinct || (!anyNA(rows) && all(tabulate(rows, nrow(x)) <= 1L))
    if (.likely(is_clean)) picked else .deferred(length(rows), "unique_row_names", list(picked), "distinct")
  })
}

as.matrix.data.frame <- function(x) {
  columns <- as.list(x)
  if (.representation(columns) == "list" && .unrolls(columns)) columns <- lapply(columns, .texts)
  is_text <- vapply(columns, is.character, NA, USE.NAMES = FALSE)
  is_plain <- vapply(columns, function(column) is.null(oldClass(column)) && is.null(dim(column)), NA, USE.NAMES = FALSE)
  if (!.likely(all(is_plain) && (all(is_text) || !any(is_text)))) {
    .refuse("as.matrix() needs columns that are all numbers, or all strings and factors")
  }
  values <- unlist(columns, use.names = FALSE)
  if (!.likely(length(values) > 0L) && length(values) == 0L) values <- logical()
  .with_axes(values, dim(x), list(.matrix_row_names(x), names(x)))
}

.matrix_row_names <- function(x) if (!is.null(.row_names(x))) .on_demand(nrow(x), .as_labels(.row_names(x)))

data.matrix <- function(frame) {
  if (!is.data.frame(frame)) return(as.matrix(frame))
  as_numbers <- function(column) .bare(.contents(if (.holds_strings(column)) factor(column) else column)) + 0L
  values <- do.call(c, .map_fields(unname(.columns(frame)), as_numbers))
  .with_axes(values, dim(frame), list(.matrix_row_names(frame), names(frame)))
}

t.data.frame <- function(x) t(as.matrix(x))
is.na.data.frame <- function(x) as.matrix(.frame_like(x, .map_fields(.columns(x), is.na)))
anyNA.data.frame <- function(x) !all(complete.cases(x))
as.double.data.frame <- function(x) as.double(as.list(x))
as.numeric.data.frame <- as.double.data.frame
sum.data.frame <- function(x, ...) sum(as.matrix(x), ...)
min.data.frame <- function(x, ...) min(as.matrix(x), ...)
max.data.frame <- function(x, ...) max(as.matrix(x), ...)
range.data.frame <- function(x, ...) range(as.matrix(x), ...)

Math.data.frame <- function(x, ...) .frame_like(x, .map_fields(.columns(x), function(each) get(.Generic)(each, ...)))

Ops.data.frame <- function(e1, e2) {
  x <- if (is.data.frame(e1)) e1 else e2
  part_of <- function(operand, k) {
    if (is.data.frame(operand) && any(dim(operand) != dim(x))) {
      stop("‘", .Generic, "’ only defined for equally-sized data frames")
    }
    if (is.data.frame(operand)) return(operand[[k]])
    if (is.list(operand) || !.likely(length(operand) > 0L)) .refuse("a data frame goes with a vector, or another")
    if (.certain(length(operand) == 1L)) unname(operand) else .column_of(operand, k, nrow(x))
  }
  is_unary <- missing(e2)
  columns <- .unroll(length(x), function(k) {
    if (is_unary) get(.Generic)(x[[k]]) else get(.Generic)(part_of(e1, k), part_of(e2, k))
  })
  result <- .frame(setNames(columns, names(x)), nrow(x), .row_names(x))
  if (switch(.Generic, "+" = , "-" = , "*" = , "/" = , "^" = , "%%" = , "%/%" = TRUE, FALSE)) {
    result
  } else {
    as.matrix(result)
  }
}

# Column k of the matrix of this height that the values would fill.
.column_of <- function(values, k, height) {
  unname(.take(values, ((k - 1L) * height + seq_len(height) - 1L) %% length(values) + 1L))
}

# Of a data.table, rows can be picked, and columns by constants.
`[.data.table` <- function(x, i, j) {
  part <- x
  if (!missing(i)) {
    rows <- .value_among(if (names(.code_text(.quoted(i))) != "name") x, .quoted(i))
    if (!is.numeric(rows) && !is.logical(rows)) .refuse("a data.table takes only numbers and conditions as `i`")
    part <- .with_some_rows(x, if (.certain(is.logical(rows))) rows & !is.na(rows) else rows)
  }
  if (missing(j)) return(part)
  columns <- .in_r_if_known("constant_columns", .code_text(.quoted(j)), names(x))
  if (is.null(columns)) .refuse("a data.table takes only constants or a column as `j`; use `$`, or as.data.frame()")
  if (columns$is_bare) part[[columns$j]] else .with_some_columns(part, columns$j)
}

dim.data.table <- dim.data.frame
as.list.data.table <- as.list.data.frame
as.matrix.data.table <- as.matrix.data.frame
`$<-.data.table` <- function(x, name, value) `[[<-.data.frame`(x, name, value = value)
