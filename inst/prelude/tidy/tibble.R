# The files of this folder stand in for the tidyverse's functions, where a name resolves to one of those. They follow
# its manuals. What depends on a package's version is asked of it, in R/host-tidy.R.

.tibble <- function(columns, height, rows = NULL) {
  .frame(columns, height, NULL, rows, classes = c("tbl_df", "tbl", "data.frame"))
}

# The name that each argument gives its column.
.column_labels <- function(quoted) .in_r("tidy_labels", names(quoted), .code_texts(quoted))
.is_tagged <- function(quoted, k) !is.null(names(quoted)) && .known(names(quoted)[[k]] != "")

.common_height <- function(columns) {
  if (length(columns) == 0L) return(0L)
  heights <- .map_fields(unname(columns), NROW)
  height <- Reduce(function(a, b) if (.certain(b == 1L)) a else if (a == 1L) b else a, heights)
  .map_fields(heights, function(each) {
    if (each != height && each != 1L) stop("Tibble columns must have compatible sizes.")
  })
  height
}

.tibble_of <- function(columns) {
  height <- .common_height(columns)
  .tibble(.map_fields(columns, function(column) .as_column(.as_tidy_value(column), height, TRUE)), height)
}

.as_tidy_value <- function(value) if (.representation(value) == "text") c(value) else value

`tibble::tibble` <- function(..., .rows, .name_repair) {
  .refuse_arguments(.rows = !missing(.rows), .name_repair = !missing(.name_repair))
  quoted <- .quoted_arguments(...)
  labels <- .column_labels(quoted)
  columns <- list()
  .unroll(length(quoted), function(k) {
    value <- if (is.list(quoted[[k]])) quoted[[k]][[1L]] else .among_tidily(list(columns), quoted[[k]])
    new <- if (is.data.frame(value) && !.is_tagged(quoted, k)) .columns(value) else setNames(list(value), labels[[k]])
    if (!.certain(is.null(value))) columns <<- .columns(.tibble_of(c(columns, new)))
  })
  if (length(columns) > 0L && .in_r("anyDuplicated", names(columns)) > 0L) stop("Column names must not be duplicated.")
  .tibble_of(columns)
}

`tibble::as_tibble` <- function(x) {
  if (is.table(x)) x <- as.data.frame(x, responseName = "n", stringsAsFactors = FALSE)
  if (is.matrix(x) && !is.null(colnames(x))) x <- as.data.frame(x)
  if (is.data.frame(x)) return(.with_attributes_of(x, .tibble(.parts(x)$.data, nrow(x), .parts(x)$.rows)))
  if (!is.list(x) || is.null(names(x))) {
    .refuse("as_tibble() takes a data frame, a table, or a list or matrix with names")
  }
  .tibble_of(if (.representation(x) == "list") x else .fixed_list(x))
}

`tibble::is_tibble` <- function(x) .is_tibble(x)

`$.tbl_df` <- function(x, name) {
  column <- x[[name]]
  if (.certain(is.null(column))) warning("Unknown or uninitialised column: `", name, "`.")
  column
}

`$<-.tbl_df` <- function(x, name, value) `[[<-.data.frame`(x, name, value = value)
`$<-.grouped_df` <- `$<-.tbl_df`
as.data.frame.tbl_df <- function(x, ...) as.data.frame(.frame(.parts(x)$.data, nrow(x), NULL, .parts(x)$.rows), ...)
as.data.frame.grouped_df <- as.data.frame.tbl_df
as.data.frame.data.table <- as.data.frame.tbl_df
rbind.grouped_df <- function(...) `dplyr::bind_rows`(...)
cbind.grouped_df <- function(...) `dplyr::bind_cols`(...)

# The first varies slowest.
`tidyr::expand_grid` <- function(..., .name_repair, .vary) {
  .refuse_arguments(.name_repair = !missing(.name_repair), .vary = !missing(.vary))
  parts <- setNames(list(...), .column_labels(.quoted_arguments(...)))
  height <- Reduce(`*`, lapply(unname(parts), NROW))
  each <- height
  columns <- do.call(c, .unroll(length(parts), function(k) {
    part <- parts[[k]]
    each <<- each %/% max(NROW(part), 1L)
    rows <- .recycle(seq_len(NROW(part)), height, each)
    if (is.data.frame(part)) {
      .columns(.frame_rows(part, rows))
    } else {
      setNames(list(.gathered(part, rows)), names(parts)[[k]])
    }
  }))
  .tibble(columns, height)
}

`tidyr::crossing` <- function(..., .name_repair) {
  .refuse_arguments(.name_repair = !missing(.name_repair))
  sorted_values <- function(x) {
    if (is.factor(x)) return(.with_codes(x, seq_len(nlevels(x))[seq_len(nlevels(x) + anyNA(x))]))
    if (is.list(x) && !is.data.frame(x)) .refuse("crossing() takes vectors and data frames")
    keys <- if (is.data.frame(x)) .columns(x) else list(x)
    rows <- .first_members(.groups(.joint_ranks(lapply(unname(keys), .key_ranks, "auto"))))
    if (is.data.frame(x)) .frame_rows(x, rows) else .take(x, rows)
  }
  do.call(`tidyr::expand_grid`, setNames(lapply(list(...), sorted_values), .column_labels(.quoted_arguments(...))))
}

`tidyr::drop_na` <- function(data, ...) {
  checked <- if (...length() == 0L) data else .ungrouped(data)[.selected(data, .quoted_arguments(...))]
  .tidy_rows(data, .which(complete.cases(checked)))
}

# Such as what na.omit() has noted of x, but not its groups.
.with_attributes_of <- function(x, result) {
  attributes <- .other_attributes(x)
  attributes$groups <- attributes$.by <- NULL
  .unroll(length(attributes), function(k) result <<- .with_part(result, names(attributes)[[k]], attributes[[k]]))
  result
}
