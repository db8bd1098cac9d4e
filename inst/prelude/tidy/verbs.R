# dplyr's verbs for one data frame.

.groups_if_any <- function(x) if (.is_grouped(x)) .groups_by(x, .group_names(x))

# The columns, with an argument's value under its label, or those of a data frame that was given no name.
.with_result <- function(columns, quoted, labels, k, value) {
  if (!is.data.frame(value)) return(`[[<-`(columns, .known(labels[[k]]), value = value))
  if (.is_tagged(quoted, k)) .refuse("a data frame cannot be a column; leave its name out")
  .unroll(length(value), function(j) columns[[.known(names(value)[[j]])]] <<- value[[j]])
  columns
}

.mutated <- function(x, quoted) {
  labels <- .column_labels(quoted)
  groups <- .groups_if_any(x)
  .unroll(length(quoted), function(k) {
    value <- .for_rows(quoted[[k]], x, groups)
    x <<- .frame_like(x, .with_result(.columns(x), quoted, labels, k, value))
  })
  x
}

`dplyr::mutate` <- function(.data, ..., .by, .keep, .before, .after) {
  .refuse_arguments(
    .by = !missing(.by), .keep = !missing(.keep), .before = !missing(.before), .after = !missing(.after)
  )
  .mutated(.tidy_input(.data), .quoted_arguments(...))
}

# Row names that are numbers become automatic, and repeated strings get their positions.
.tidy_rows <- function(x, rows, are_distinct = TRUE) {
  .frame_rows(x, rows, row_names = if (!is.null(.row_names(x))) .on_demand(length(rows), {
    labels <- .typed_row_ids(x)
    if (.holds_strings(labels)) {
      picked <- .take(labels, rows)
      is_clean <- are_distinct || all(tabulate(rows, nrow(x)) <= 1L)
      if (.likely(is_clean)) picked else .deferred(length(rows), "tidy_row_names", list(picked), "distinct")
    }
  }))
}

`dplyr::filter` <- function(.data, ..., .by, .preserve) {
  .refuse_arguments(.by = !missing(.by), .preserve = !missing(.preserve))
  x <- .tidy_input(.data)
  quoted <- .quoted_arguments(...)
  if (!is.null(names(quoted))) {
    stop("We detected a named input. This usually means that you've used `=` instead of `==`.")
  }
  groups <- .groups_if_any(x)
  is_kept <- .recycle(TRUE, nrow(x))
  .unroll(length(quoted), function(k) {
    test <- .for_rows(quoted[[k]], x, groups)
    if (is.list(test) || is.matrix(test)) .refuse("a condition of filter() must be a vector")
    if (!is.logical(test)) stop("Input `..", k, "` must be a logical vector.")
    is_kept <<- is_kept & as.logical(test)
  })
  .tidy_rows(x, .which(is_kept))
}

.with_places <- function(x, places, by) {
  picked <- .frame(setNames(.parts(x)$.data[unname(places)], names(places)), nrow(x), .row_names(x), .parts(x)$.rows)
  if (.is_grouped(x)) .grouped_by(picked, by) else .frame_like(x, .parts(picked)$.data, rows = .parts(x)$.rows)
}

`dplyr::select` <- function(.data, ...) {
  x <- .tidy_input(.data)
  plan <- .in_r("with_group_columns", names(x), .selected(x, .quoted_arguments(...)), .group_names(x))
  .with_places(x, plan$places, plan$by)
}

`dplyr::rename` <- function(.data, ...) {
  x <- .tidy_input(.data)
  plan <- .in_r("with_group_columns", names(x), .selected(x, .quoted_arguments(...), "rename"), .group_names(x))
  .with_places(x, plan$places, plan$by)
}

`dplyr::pull` <- function(.data, var, name) {
  x <- .tidy_input(.data)
  column <- x[[if (missing(var)) length(x) else .selected(x, .quoted_arguments(var), "pull")[[1L]]]]
  if (missing(name)) column else setNames(column, x[[.selected(x, .quoted_arguments(name), "pull")[[1L]]]])
}

.tidy_key <- function(x) .sort_key(x, .known(.in_r("tidy_sort_method")))
`dplyr::desc` <- function(x) -(if (.holds_strings(x)) .tidy_key(x) else xtfrm(x))

`dplyr::arrange` <- function(.data, ..., .by_group = FALSE, .locale) {
  .refuse_arguments(.locale = !missing(.locale))
  x <- .tidy_input(.data)
  keys <- lapply(unname(.quoted_arguments(...)), function(quoted) .for_rows(quoted, x, NULL))
  if (.known(.by_group)) keys <- c(unname(.columns(x)[.group_names(x)]), keys)
  if (length(keys) == 0L) x else .tidy_rows(x, .order_from(lapply(keys, .tidy_key), 1L, FALSE, TRUE))
}

# The data with any keys that have to be computed, and the names of all.
.with_keys <- function(x, quoted) {
  if (length(quoted) == 0L) return(list(data = x, by = character()))
  is_plain <- .known(unlist(lapply(unname(quoted), function(code) identical(names(.code_text(code)), "name"))))
  data <- .ungrouped(x)
  by <- character()
  labels <- .column_labels(quoted)
  .unroll(length(quoted), function(k) {
    is_column <- is_plain[[k]] && !.is_tagged(quoted, k)
    if (is_column && !.in_r("%in%", labels[[k]], names(data), .otherwise = "the columns must be known")) {
      stop("Must group by variables found in `.data`.")
    }
    value <- if (!is_column) .for_rows(quoted[[k]], data, NULL)
    if (!is_column) data <<- .frame_like(data, .with_result(.columns(data), quoted, labels, k, value))
    by <<- .in_r("union", by, if (is.data.frame(value)) names(value) else labels[[k]])
  })
  list(data = data, by = by)
}

`dplyr::group_by` <- function(.data, ..., .add = FALSE, .drop = TRUE) {
  if (!.known(.drop)) .refuse("`.drop = FALSE` is not supported")
  keyed <- .with_keys(.tidy_input(.data), .quoted_arguments(...))
  by <- if (.known(.add)) .in_r("union", .group_names(.data), keyed$by) else keyed$by
  .with_attributes_of(.data, .grouped_by(keyed$data, by))
}

`dplyr::ungroup` <- function(x) .ungrouped(.tidy_input(x))
`dplyr::group_vars` <- function(x) .group_names(x)

.group_keys <- function(x, by, groups) {
  first <- .optional(.first_members(groups))
  setNames(lapply(as.list(by), function(name) .gathered(x[[name]], first)), by)
}

`dplyr::summarise` <- function(.data, ..., .by, .groups = "drop_last") {
  .refuse_arguments(.by = !missing(.by))
  x <- .tidy_input(.data)
  quoted <- .quoted_arguments(...)
  labels <- .column_labels(quoted)
  by <- .group_names(x)
  groups <- .groups_if_any(x)
  summaries <- list()
  .unroll(length(quoted), function(j) {
    so_far <- summaries
    code <- quoted[[j]]
    of_group <- function(k) {
      own <- .map_fields(so_far, function(each) .gathered(each, k))
      .tidy_value(code, .view(x, .rows_of_turn(groups, k)), own, by, k)
    }
    value <- if (is.null(groups)) .tidy_value(code, x, so_far) else .one_for_each(.turns(groups), of_group, TRUE)
    summaries <<- .with_result(so_far, quoted, labels, j, value)
  })
  kept <- .known(.choice(.groups, "drop_last", "drop", "keep"), "`.groups`")
  if (is.null(groups)) {
    if (!.likely(all(lengths(summaries) == 1L))) .refuse("each summary must be one value")
    return(if (.is_tibble(x)) .tibble(summaries, 1L) else .frame(summaries, 1L, NULL))
  }
  if (!.likely(groups$count > 0L)) {
    summaries <- .map_fields(summaries, function(each) .gathered(each, seq_len(groups$count)))
  }
  result <- .tibble(c(.group_keys(x, by, groups), summaries), groups$count)
  if (.known(.in_r("anyDuplicated", names(result), .otherwise = "the columns must be known")) > 0L) {
    .refuse("a summary cannot have the name of a group's key")
  }
  .grouped_by(result, switch(kept, drop = character(), keep = by, .in_r("head", by, -1L)))
}
`dplyr::summarize` <- `dplyr::summarise`

.counted <- function(x, by, weight, sort, name) {
  weights <- if (!is.null(weight)) .for_rows(weight, .ungrouped(x), NULL)
  if (.known(length(by) == 0L)) {
    columns <- list(if (is.null(weights)) nrow(x) else sum(weights, na.rm = TRUE))
  } else {
    groups <- .groups_by(x, by)
    total <- function(k) sum(.take(weights, .members(groups, k)), na.rm = TRUE)
    totals <- if (is.null(weights)) .take(groups$sizes, groups$used) else sapply(seq_len(groups$count), total)
    columns <- c(.group_keys(x, by, groups), list(totals))
  }
  names(columns) <- .in_r("count_names", by, name, .otherwise = "`name` must be known before the run")
  counts <- columns[[length(columns)]]
  result <- .frame_like(.ungrouped(x), columns, length(counts), NULL, attributes = NULL)
  if (.known(sort)) .tidy_rows(result, order(-counts)) else result
}

`dplyr::count` <- function(x, ..., wt = NULL, sort = FALSE, name = NULL, .drop) {
  .refuse_arguments(.drop = !missing(.drop))
  keyed <- .with_keys(.tidy_input(x), .quoted_arguments(...))
  by <- .in_r("union", .group_names(x), keyed$by)
  result <- .counted(keyed$data, by, if (!missing(wt)) .quoted_arguments(wt)[[1L]], sort, name)
  if (.is_grouped(x)) .grouped_by(result, .group_names(x)) else .with_attributes_of(x, result)
}

`dplyr::tally` <- function(x, wt = NULL, sort = FALSE, name = NULL) {
  result <- .counted(.tidy_input(x), .group_names(x), if (!missing(wt)) .quoted_arguments(wt)[[1L]], sort, name)
  if (.is_grouped(x)) .grouped_by(result, .in_r("head", .group_names(x), -1L)) else result
}

`dplyr::distinct` <- function(.data, ..., .keep_all = FALSE) {
  keyed <- .with_keys(.tidy_input(.data), .quoted_arguments(...))
  by <- if (...length() == 0L) names(.data) else .in_r("union", .group_names(.data), keyed$by)
  x <- keyed$data
  rows <- sort(.first_members(.groups_by(x, by)))
  x <- if (.known(.keep_all)) .with_all_columns(x) else x[.known(.in_r("distinct_names", names(x), by))]
  if (.is_grouped(.data)) .grouped_by(.tidy_rows(x, rows), .group_names(.data)) else .tidy_rows(x, rows)
}

# The rows that `pick` gives for each group's data, group after group.
.sliced <- function(x, pick, are_distinct = FALSE) {
  groups <- .groups_if_any(.tidy_input(x))
  if (is.null(groups)) return(.tidy_rows(x, pick(x), are_distinct))
  rows <- integer()
  filled <- 0L
  for (k in seq_len(groups$count)) {
    members <- .members(groups, k)
    picked <- .take(members, pick(.view(x, members)))
    rows <- .appended(rows, filled, picked)
    filled <- filled + length(picked)
  }
  .tidy_rows(x, .take(rows, seq_len(filled)))
}

`dplyr::slice` <- function(.data, ..., .by, .preserve) {
  .refuse_arguments(.by = !missing(.by), .preserve = !missing(.preserve))
  quoted <- unname(.quoted_arguments(...))
  .sliced(.data, function(x) {
    at <- do.call(c, lapply(quoted, .tidy_value, x))
    if (!is.numeric(at) || any(at != trunc(at), na.rm = TRUE)) stop("Invalid result of type logical or double.")
    at <- .bare(at)
    if (!.assumed(all(at >= 1 & at <= nrow(x)) %in% TRUE)) at <- seq_len(nrow(x))[at[!is.na(at) & at <= nrow(x)]]
    as.integer(at)
  })
}

# How many of `height` rows `n` or `prop` asks for.
.slice_size <- function(height, n, prop, replace = FALSE) {
  if (!missing(n) && !missing(prop)) stop("Must supply `n` or `prop`, but not both.")
  size <- if (!missing(prop)) floor(prop * height) else if (!missing(n)) n else 1L
  if (!.likely(size >= 0 && size == trunc(size))) {
    .refuse("`n` must be a whole number, and neither it nor `prop` negative")
  }
  as.integer(if (replace) size else min(size, height))
}

.sampled_rows <- function(x, size, replace, weight) {
  sample.int(nrow(x), size, replace, if (!is.null(weight)) .tidy_value(weight, x))
}

`dplyr::slice_sample` <- function(.data, ..., n, prop, weight_by, replace = FALSE) {
  weight <- if (!missing(weight_by)) .quoted_arguments(weight_by)[[1L]]
  size_for <- .slice_sizer(..., n = n, prop = prop, replace = replace || !.in_r("is_dplyr_recent"))
  .sliced(.data, function(x) .sampled_rows(x, size_for(nrow(x)), replace, weight), !replace)
}

.slice_sizer <- function(..., n, prop, replace = FALSE) {
  if (...length() > 0L) .refuse("only `n`, `prop` and their like are taken here, and by name")
  given <- c(if (!missing(n)) list(n = n), if (!missing(prop)) list(prop = prop), list(replace = replace))
  function(height) do.call(.slice_size, c(list(height), given))
}

`dplyr::sample_n` <- function(tbl, size, replace = FALSE, weight) {
  count <- .quoted_arguments(size)[[1L]]
  weight <- if (!missing(weight)) .quoted_arguments(weight)[[1L]]
  force(replace)
  .sliced(tbl, function(x) .sampled_rows(x, .tidy_value(count, x), replace, weight), !replace)
}

`dplyr::sample_frac` <- function(tbl, size = 1, replace = FALSE, weight) {
  weight <- if (!missing(weight)) .quoted_arguments(weight)[[1L]]
  list(size, replace)
  .sliced(tbl, function(x) .sampled_rows(x, round(size * nrow(x)), replace, weight), !replace)
}

`dplyr::slice_head` <- function(.data, ..., n, prop) {
  size_for <- .slice_sizer(..., n = n, prop = prop)
  .sliced(.data, function(x) seq_len(size_for(nrow(x))), TRUE)
}

`dplyr::slice_tail` <- function(.data, ..., n, prop) {
  size_for <- .slice_sizer(..., n = n, prop = prop)
  .sliced(.data, function(x) nrow(x) - size_for(nrow(x)) + seq_len(size_for(nrow(x))), TRUE)
}

.slice_least <- function(data, quoted, sign, size_for, with_ties) {
  list(quoted, size_for, with_ties)
  .sliced(data, function(x) {
    key <- sign * .tidy_key(.for_rows(quoted, x, NULL))
    if (!.likely(!anyNA(key))) .refuse("dplyr's versions differ where `order_by` is missing; use filter() first")
    size <- size_for(nrow(x))
    .take(.order(key), seq_len(if (with_ties) sum(rank(key, ties.method = "min") <= size) else size))
  }, TRUE)
}

`dplyr::slice_min` <- function(.data, order_by, ..., n, prop, with_ties = TRUE) {
  .slice_least(.data, .quoted_arguments(order_by)[[1L]], 1, .slice_sizer(..., n = n, prop = prop), .known(with_ties))
}

`dplyr::slice_max` <- function(.data, order_by, ..., n, prop, with_ties = TRUE) {
  .slice_least(.data, .quoted_arguments(order_by)[[1L]], -1, .slice_sizer(..., n = n, prop = prop), .known(with_ties))
}
