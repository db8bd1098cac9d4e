# A data frame is a list of `columns`, all `height` long, and the `rows` of them that it shows, or NULL for all.
# Its `row_names` are strings, NULL if they are automatic, or TRUE if they are numbers that we do not keep.

.frame <- function(columns, height, row_names, rows = NULL) {
  .instance("data.frame", columns = columns, height = height, row_names = row_names, rows = rows)
}

.data_frame <- function(columns) {
  height <- max(lengths(columns))
  if (any(height %% lengths(columns) != 0L)) stop("arguments imply differing number of rows")
  has_names <- any(unlist(lapply(columns, function(column) !is.null(names(column)))))
  .frame(lapply(columns, .as_column, height), height, if (.known(has_names, "whether a column has names")) TRUE)
}

.as_column <- function(x, height) {
  if (is.list(x) || is.array(x)) .refuse("a data frame that is made in the function takes only vectors and factors")
  unname(.recycle(x, height))
}

.shown <- function(x, column) {
  rows <- .parts(x)$rows
  if (is.null(rows) || is.null(column)) return(column)
  if (is.matrix(column)) column[rows, , drop = FALSE] else column[rows]
}

length.data.frame <- function(x) length(.parts(x)$columns)
names.data.frame <- function(x) names(.parts(x)$columns)
colnames.data.frame <- names.data.frame
dim.data.frame <- function(x) c(if (is.null(.parts(x)$rows)) .parts(x)$height else length(.parts(x)$rows), length(x))

rownames.data.frame <- function(x) {
  labels <- .parts(x)$row_names
  # R makes repeated names unique.
  is_known <- is.character(labels) && (is.null(.parts(x)$rows) || nrow(x) == 1L)
  if (is_known) .shown(x, labels) else .unknown_names(nrow(x), "these row names are not kept; use unname()")
}

as.list.data.frame <- function(x) {
  if (is.null(.parts(x)$rows)) .parts(x)$columns else lapply(.parts(x)$columns, function(column) .shown(x, column))
}

`[[.data.frame` <- function(x, i, j, exact = TRUE) {
  if (missing(j)) .shown(x, .parts(x)$columns[[i, exact = exact]]) else x[[j]][[.row_numbers(x)[[i]]]]
}

.row_numbers <- function(x) setNames(seq_len(nrow(x)), rownames(x))

`[.data.frame` <- function(x, ..., drop = TRUE) {
  parts <- .parts(x)
  if (...length() > 2L) stop("incorrect number of dimensions")
  if (...length() == 1L) {
    return(if (missing(..1)) x else .frame(.some_columns(x, ..1), parts$height, parts$row_names, parts$rows))
  }
  rows <- if (missing(..1)) parts$rows else .some_rows(x, ..1)
  part <- .frame(if (missing(..2)) parts$columns else .some_columns(x, ..2), parts$height, parts$row_names, rows)
  if (!missing(drop) && isTRUE(drop) && !.known(length(part) == 1L)) .refuse("`drop = TRUE` needs a single column")
  if (drop && !.known(length(part) != 1L, "whether one column is taken")) part[[1L]] else part
}

.some_columns <- function(x, j) {
  if (is.matrix(j)) .refuse("a data frame cannot take a matrix of subscripts; use as.matrix()")
  .parts(x)$columns[j]
}

.some_rows <- function(x, i) {
  rows <- if (is.character(i)) .bare(.existing(.row_numbers(x)[i])) else seq_len(nrow(x))[i]
  if (is.null(.parts(x)$rows)) rows else .parts(x)$rows[rows]
}

`[[<-.data.frame` <- function(x, i, value) {
  if (!is.null(value) && nrow(x) %% length(value) != 0L) {
    stop("replacement has ", length(value), " rows, data has ", nrow(x))
  }
  columns <- as.list(x)
  columns[[i]] <- if (!is.null(value)) .as_column(value, nrow(x))
  .frame(columns, nrow(x), if (is.null(.parts(x)$rows)) .parts(x)$row_names else TRUE)
}

as.matrix.data.frame <- function(x) {
  values <- unlist(x, use.names = FALSE)
  if (!.likely(length(values) == nrow(x) * length(x))) .refuse("as.matrix() needs columns that are plain vectors")
  is_automatic <- is.null(.parts(x)$row_names) && is.null(.parts(x)$rows)
  .with_axes(values, dim(x), list(if (!is_automatic) rownames(x), names(x)))
}

t.data.frame <- function(x) t(as.matrix(x))
is.na.data.frame <- function(x) is.na(as.matrix(x))
as.double.data.frame <- function(x) as.double(as.list(x))
as.numeric.data.frame <- as.double.data.frame
sum.data.frame <- function(x, ...) sum(as.matrix(x), ...)
min.data.frame <- function(x, ...) min(as.matrix(x), ...)
max.data.frame <- function(x, ...) max(as.matrix(x), ...)

# The formula has been taken apart in src/rlang. Rows with a missing value are left out, as by na.omit().
.lm <- function(response, terms, has_intercept) {
  if (!is.numeric(response) || is.array(response)) .refuse("the response of lm() must be a numeric vector")
  columns <- .unroll(length(terms), function(k) {
    term <- terms[[k]]
    if (!is.numeric(term)) .refuse("the terms of lm() must be numeric; make columns for a factor with model.matrix()")
    if (NROW(term) != length(response)) stop("variable lengths differ (found for '", names(terms)[[k]], "')")
    .with_axes(term, c(NROW(term), NCOL(term)), list(NULL, .term_names(names(terms)[[k]], term)))
  })
  if (has_intercept) columns <- c(list(`(Intercept)` = rep(1, length(response))), columns)
  design <- do.call(cbind, columns)
  response <- .bare(response)
  if (!.likely(!anyNA(response) && !anyNA(design))) {
    complete <- !is.na(response) & rowSums(is.na(design)) == 0
    design <- design[complete, , drop = FALSE]
    response <- response[complete]
  }
  fit <- lm.fit(design, response)
  rows <- .unknown_names(length(response), "a model's rows are not named on the device; use unname()")
  .record(
    coefficients = fit$coefficients, residuals = setNames(fit$residuals, rows), rank = fit$rank,
    fitted.values = setNames(fit$fitted.values, rows), df.residual = fit$df.residual
  )
}

.term_names <- function(label, term) {
  if (is.matrix(term) && .known(ncol(term) != 1L)) .prefixed(label, colnames(term), ncol(term)) else label
}

coef <- function(object) object$coefficients
coefficients <- coef
residuals <- function(object) object$residuals
resid <- residuals
fitted <- function(object) object$fitted.values
