# dplyr's verbs for several data frames.

`dplyr::bind_rows` <- function(..., .id = NULL) {
  parts <- list(...)
  is_bundle <- function(x) is.list(x) && !is.data.frame(x) && (.representation(x) != "list" || !.is_a_row(x))
  if (length(parts) == 1L && is_bundle(parts[[1L]])) {
    parts <- parts[[1L]]
  } else {
    parts <- do.call(c, c(list(list()), .unroll(length(parts), function(k) {
      if (is_bundle(parts[[k]])) parts[[k]] else parts[k]
    })))
  }
  if (.representation(parts) == "list" && .unrolls(parts)) .bound_tidily(parts, .id) else .stacked_tidily(parts, .id)
}

# A list with names and no data frames in it.
.is_a_row <- function(x) {
  !is.null(names(x)) && !.is_hosts(x) && .known(!any(unlist(.map_fields(unname(x), function(each) {
    is.list(each) || !is.null(names(each)) && length(each) > 1L
  }))))
}

.as_tidy_rows <- function(part) {
  if (is.null(part) || is.data.frame(part)) return(if (!is.null(part)) .tidy_input(part))
  if (is.null(names(part)) || is.matrix(part)) .refuse("each part must be a data frame, or have names")
  .tibble_of(if (is.list(part)) part else .fixed_list(part))
}

.bound_tidily <- function(parts, id) {
  parts <- .map_fields(parts[.known(c(logical(), unlist(lapply(unname(parts), Negate(is.null)))))], .as_tidy_rows)
  if (length(parts) == 0L) return(.tibble(list(), 0L))
  whole <- Reduce(function(x, y) {
    labels <- .known(.in_r("union", names(x), names(y), .otherwise = "the names of the columns must be known"))
    piece <- function(frame, name) if (is.null(frame[[name]])) .recycle(NA, nrow(frame)) else frame[[name]]
    columns <- .unroll(length(labels), function(k) .combined(piece(x, labels[[k]]), piece(y, labels[[k]]), TRUE))
    .frame_like(x, setNames(columns, labels), nrow(x) + nrow(y), NULL)
  }, parts)
  .with_origins(whole, parts, id)
}

.stacked_tidily <- function(parts, id) {
  if (!.form_of_result(function(k) parts[[k]])$is_frame) {
    parts <- lapply(parts, function(x) .for_each_kind(x, .as_tidy_rows))
  }
  whole <- .stacked_rows(parts, TRUE)
  if (is.null(whole)) .tibble(list(), 0L) else .with_origins(whole, parts, id)
}

# With the row names of the parts, and a column that says which each row is from.
.with_origins <- function(whole, parts, id) {
  heights <- .optional(vapply(parts, .height_of, 0L, USE.NAMES = FALSE))
  columns <- .columns(whole)
  if (!is.null(id)) {
    if (!.likely(all(heights > 0L) || !is.null(names(parts)))) {
      .refuse("with `.id`, name the parts or leave out empty ones")
    }
    origins <- if (is.null(names(parts))) as.character(seq_along(parts)) else names(parts)
    columns <- c(setNames(list(.each_repeated(origins, heights)), id), columns)
  }
  .frame_like(whole, columns, nrow(whole), if (.has_row_names(whole) && !.are_numbered(parts)) .on_demand(nrow(whole), {
    labels <- .stacked_row_ids(parts, heights, FALSE)$labels
    if (!.likely(all(is.na(labels)))) .deferred(nrow(whole), "tidy_row_names", list(labels))
  }))
}

`dplyr::bind_cols` <- function(..., .name_repair) {
  .refuse_arguments(.name_repair = !missing(.name_repair))
  parts <- list(...)
  if (length(parts) == 1L && is.list(..1) && !is.data.frame(..1)) parts <- .fixed_list(..1)
  columns <- do.call(c, .unroll(length(parts), function(k) {
    part <- parts[[k]]
    if (is.data.frame(part)) return(.columns(.tidy_input(part)))
    if (is.list(part) || is.matrix(part)) .refuse("bind_cols() takes data frames and vectors")
    if (!is.null(part)) parts[k]
  }))
  names(columns) <- .in_r("repaired_names", names(columns), length(columns))
  whole <- .tibble_of(columns)
  first <- parts[[1L]]
  if (!is.data.frame(first)) return(whole)
  if (!.likely(nrow(first) == nrow(whole)) && !.is_tibble(first)) .refuse("put the longest data frame first")
  .frame_like(first, .columns(whole), nrow(whole), if (.holds_strings(.typed_row_ids(first))) .row_names(first))
}

# The keys of x and then those of y, for each pair of key columns; and how they match.
.matched_keys <- function(x, y, by, suffix = c(".x", ".y")) {
  plan <- .in_r_if_known("plan_join", names(.tidy_input(x)), names(.tidy_input(y)), by, suffix)
  if (is.null(plan)) .refuse("`by` must be names that are known before the run")
  keys <- Map(function(a, b) .combined(a, b, TRUE), unname(.columns(x)[plan$keys_x]), unname(.columns(y)[plan$keys_y]))
  ranks <- .joint_ranks(lapply(keys, .key_ranks, "radix"))
  of_y <- list(codes = .take(ranks$codes, nrow(x) + seq_len(nrow(y))), size = ranks$size)
  groups <- .groups(of_y, keeps_empty = TRUE, sorts = TRUE)
  codes <- .take(ranks$codes, seq_len(nrow(x)))
  list(plan = plan, keys = keys, groups = groups, codes = codes, counts = .take(groups$sizes, codes))
}

.joined <- function(x, y, by, suffix, keeps_all) {
  matches <- .matched_keys(x, y, by, suffix)
  counts <- if (keeps_all) pmax(matches$counts, 1L) else matches$counts
  is_lookup <- keeps_all && .assumed(all(counts == 1L))
  rows <- if (is_lookup) seq_len(nrow(x)) else .each_repeated(seq_len(nrow(x)), counts)
  before <- .take(matches$groups$ends - matches$groups$sizes, matches$codes)
  places <- if (is_lookup) before + 1L else sequence(counts, before + 1L)
  partners <- matches$groups$sorted[.or_missing(places, .take(matches$counts, rows) > 0L)]
  columns <- .columns(x)
  columns[.known(matches$plan$keys_x)] <- matches$keys
  columns <- c(
    .map_fields(columns, function(column) .gathered(column, rows)),
    .map_fields(.columns(y)[matches$plan$rest_y], function(column) .at_rows(column, partners))
  )
  .frame_like(x, setNames(columns, matches$plan$names), length(rows), NULL)
}

`dplyr::left_join` <- function(x, y, by = NULL, copy = FALSE, suffix = c(".x", ".y")) .joined(x, y, by, suffix, TRUE)
`dplyr::inner_join` <- function(x, y, by = NULL, copy = FALSE, suffix = c(".x", ".y")) .joined(x, y, by, suffix, FALSE)
`dplyr::semi_join` <- function(x, y, by = NULL) .tidy_rows(x, .which(.matched_keys(x, y, by)$counts > 0L))
`dplyr::anti_join` <- function(x, y, by = NULL) .tidy_rows(x, .which(.matched_keys(x, y, by)$counts == 0L))
