# Making data frames from vectors, lists and matrices, side by side.

.code_texts <- function(quoted) unlist(lapply(quoted, function(code) unname(.code_text(code))))
.value_among <- function(data, quoted) if (is.list(quoted)) quoted[[1L]] else .among(data, quoted)

data.frame <- function(..., row.names = NULL, check.rows, check.names = TRUE, fix.empty.names,
                       stringsAsFactors = FALSE) {
  .refuse_arguments(check.rows = !missing(check.rows), fix.empty.names = !missing(fix.empty.names))
  x <- .side_by_side(list(...), .code_texts(.quoted_arguments(...)), check.names, stringsAsFactors)
  if (missing(row.names)) return(x)
  if (length(row.names) == 1L && nrow(x) != 1L) .refuse("`row.names` must have a name for each row")
  if (.certain(length(x) == 0L)) x <- .frame(list(), length(row.names), NULL)
  `rownames<-`(x, row.names)
}

cbind.data.frame <- function(..., deparse.level, row.names, stringsAsFactors = FALSE) {
  .refuse_arguments(row.names = !missing(row.names))
  .side_by_side(list(...), .code_texts(.quoted_arguments(...)), FALSE, stringsAsFactors)
}

.side_by_side <- function(arguments, written, checks_names, makes_factors) {
  if (.certain(length(arguments) == 0L)) return(.frame(list(), 0L, NULL))
  parts <- .map_fields(unname(arguments), function(x) .as_part(x, .known(makes_factors, "`stringsAsFactors`")))
  height <- do.call(max, .map_fields(parts, function(part) part$height))
  columns <- do.call(c, .map_fields(parts, function(part) {
    if (part$height != height && !isTRUE(height %% part$height == 0L)) stop("arguments imply differing number of rows")
    .map_fields(unname(part$columns), function(x) if (.certain(part$height == height)) x else .repeated(x, height))
  }))
  inner <- .map_fields(parts, function(part) list(names = part$names, width = length(part$columns)))
  unknown <- "each column needs a name that is known before the run"
  labels <- .in_r_if_known("frame_names", names(arguments), written, inner, checks_names)
  if (is.null(labels)) .refuse(unknown)
  .frame(setNames(columns, labels), height, .lent_row_names(parts, height))
}

# The columns that an argument of data.frame() gives, their own names, and the names that it would lend to the rows.
.as_part <- function(x, makes_factors) {
  is_kept_whole <- inherits(x, "AsIs")
  if (!is_kept_whole && (is.list(x) || is.matrix(x) || is.table(x))) {
    frame <- if (is.table(x)) as.data.frame(x) else as.data.frame(x, optional = TRUE, stringsAsFactors = makes_factors)
    labels <- if (is.matrix(x) && !is.table(x)) colnames(x) else names(frame)
    return(list(columns = .columns(frame), names = labels, height = nrow(frame), row_names = .row_names(frame)))
  }
  if (.certain(is.null(x))) return(list(columns = list(), names = NULL, height = 0L, row_names = NULL))
  if (is.array(x) && !is_kept_whole) .refuse("a data frame takes no array of three dimensions")
  if (.representation(x) == "table" || .representation(x) == "text") x <- c(x)
  column <- if (makes_factors && .holds_strings(x) && !is_kept_whole) factor(x) else x
  labels <- names(x)
  row_names <- if (!is.null(labels)) .on_demand(length(x), if (.likely(anyDuplicated(labels) == 0L)) labels)
  list(columns = list(if (is.matrix(x)) x else unname(column)), names = NULL, height = NROW(x), row_names = row_names)
}

# Those of the first part that has any.
.lent_row_names <- function(parts, height) {
  lenders <- parts[.known(unlist(.map_fields(parts, function(part) !.certain(is.null(part$row_names)))))]
  if (length(lenders) == 0L) return(NULL)
  first <- lenders[[1L]]
  if (!.certain(first$height == height) && first$height != height && !is.null(first$row_names)) {
    warning("row names were found from a short variable and have been discarded")
  }
  .on_demand(height, {
    has_names <- function(x) if (.holds_strings(x)) any(.cells(x) != .cells(""), na.rm = TRUE) else length(x) > 0L
    lender <- Reduce(function(a, b) if (has_names(a$row_names)) a else b, lenders)
    if (anyNA(lender$row_names)) .refuse("row names cannot be missing; use unname()")
    if (lender$height == height && has_names(lender$row_names)) lender$row_names
  })
}

as.data.frame <- function(x, row.names = NULL, optional = FALSE, stringsAsFactors = FALSE) {
  frame <- if (is.data.frame(x)) {
    others <- if (.has_row_names(x)) .other_attributes(x)
    .frame(.parts(x)$.data, nrow(x), .row_names(x), .parts(x)$.rows, others)
  } else if (is.list(x)) {
    columns <- if (.representation(x) == "list") x else .fixed_list(x)
    .side_by_side(columns, NULL, !optional, stringsAsFactors)
  } else if (is.matrix(x)) {
    .matrix_as_frame(x, .known(stringsAsFactors, "`stringsAsFactors`"))
  } else {
    .side_by_side(list(x), .code_texts(.quoted_arguments(x)), FALSE, stringsAsFactors)
  }
  if (is.null(row.names)) frame else `rownames<-`(frame, row.names)
}

.fixed_list <- function(x) {
  setNames(.unroll(.known(length(x), "the length of this list"), function(k) x[[k]]), .known(names(x), "its names"))
}

.matrix_as_frame <- function(x, makes_factors) {
  width <- .known(ncol(x), "the number of columns")
  columns <- .unroll(width, function(j) {
    column <- .take(.bare(x), (j - 1L) * nrow(x) + seq_len(nrow(x)))
    if (makes_factors && .holds_strings(x)) factor(column) else column
  })
  unknown <- "the names of the columns must be known before the run"
  names(columns) <- .in_r("matrix_column_names", colnames(x), width, .otherwise = unknown)
  .frame(columns, nrow(x), if (!is.null(rownames(x))) .on_demand(nrow(x), {
    is_clean <- anyDuplicated(rownames(x)) == 0L && !anyNA(rownames(x))
    if (.likely(is_clean)) rownames(x) else .deferred(nrow(x), "make.names", list(rownames(x), TRUE), "distinct")
  }))
}

stack <- function(x) {
  if (!is.list(x) || is.null(names(x))) .refuse("stack() takes a data frame or a named list")
  if (is.data.frame(x)) x <- .columns(x)
  if (!.likely(all(vapply(x, is.vector, NA)))) .refuse("stack() takes only plain vectors; use `[` to pick them")
  groups <- factor(names(x), unique(names(x)))
  values <- unlist(x, use.names = FALSE)
  .frame(list(values = values, ind = rep(groups, lengths(x, use.names = FALSE))), length(values), NULL)
}
