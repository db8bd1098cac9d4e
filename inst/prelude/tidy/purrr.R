# purrr's maps.

.as_mapper <- function(f) {
  if (.representation(f) == "formula") return(.lambda(f))
  if (is.function(f)) return(f)
  if (is.list(f) || !.likely(length(f) == 1L)) .refuse("`.f` must be a function, a formula, or one name or position")
  function(x, ...) {
    if (.representation(x) == "record") return(x[[f]])
    if (if (.holds_strings(f)) f %in% names(x) else f >= 1 && f <= length(x)) x[[f]]
  }
}

# A function of a position, with the `count` and the `labels` of the results.
.mapping <- function(inputs, f, ...) {
  f <- .as_mapper(f)
  extra <- list(...)
  inputs <- lapply(inputs, function(x) if (is.data.frame(x)) as.list(x) else x)
  sizes <- lapply(unname(inputs), length)
  count <- Reduce(function(a, b) if (.certain(b == 1L)) a else if (a == 1L) b else a, sizes)
  lapply(sizes, function(size) if (size != count && size != 1L) stop("Can't recycle inputs of different sizes."))
  item <- function(x, k) x[[if (.certain(length(x) == count)) k else min(k, length(x))]]
  labels <- if (!is.null(names(inputs[[1L]]))) .recycle(names(inputs[[1L]]), count)
  list(at = function(k) do.call(f, c(lapply(inputs, item, k), extra)), count = count, labels = labels)
}

.mapped_list <- function(mapping) lapply(setNames(seq_len(mapping$count), mapping$labels), mapping$at)

.mapped_vector <- function(mapping, type) {
  checked <- function(k) {
    value <- .as_tidy_value(mapping$at(k))
    if (length(value) != 1L) stop("Result must be length 1, not ", length(value), ".")
    if (is.list(value) || is.factor(value) || .holds_strings(value) != (type == "character")) {
      .refuse("each result must be of the type that the function's name gives")
    }
    value <- .bare(.contents(value))[[1L]]
    cast <- as.vector(value, type)
    if (type != "character" && isTRUE(cast != value)) stop("Can't coerce from a number to this type.")
    cast
  }
  setNames(c(vector(type), sapply(seq_len(mapping$count), checked)), mapping$labels)
}

.mapped_rows <- function(mapping, id) `dplyr::bind_rows`(.collect(mapping$count, mapping$at, mapping$labels), .id = id)
.positions <- function(x) if (is.null(names(x))) seq_along(x) else names(x)
.in_parallel <- function(l) if (is.data.frame(l)) .columns(l) else l

`purrr::map` <- function(.x, .f, ..., .progress) .mapped_list(.mapping(list(.x), .f, ...))
`purrr::map_dbl` <- function(.x, .f, ..., .progress) .mapped_vector(.mapping(list(.x), .f, ...), "double")
`purrr::map_int` <- function(.x, .f, ..., .progress) .mapped_vector(.mapping(list(.x), .f, ...), "integer")
`purrr::map_lgl` <- function(.x, .f, ..., .progress) .mapped_vector(.mapping(list(.x), .f, ...), "logical")
`purrr::map_chr` <- function(.x, .f, ..., .progress) .mapped_vector(.mapping(list(.x), .f, ...), "character")
`purrr::map_dfr` <- function(.x, .f, ..., .id = NULL) .mapped_rows(.mapping(list(.x), .f, ...), .id)
`purrr::map_df` <- `purrr::map_dfr`

`purrr::map2` <- function(.x, .y, .f, ..., .progress) .mapped_list(.mapping(list(.x, .y), .f, ...))
`purrr::map2_dbl` <- function(.x, .y, .f, ..., .progress) .mapped_vector(.mapping(list(.x, .y), .f, ...), "double")
`purrr::map2_int` <- function(.x, .y, .f, ..., .progress) .mapped_vector(.mapping(list(.x, .y), .f, ...), "integer")
`purrr::map2_lgl` <- function(.x, .y, .f, ..., .progress) .mapped_vector(.mapping(list(.x, .y), .f, ...), "logical")
`purrr::map2_chr` <- function(.x, .y, .f, ..., .progress) .mapped_vector(.mapping(list(.x, .y), .f, ...), "character")
`purrr::map2_dfr` <- function(.x, .y, .f, ..., .id = NULL) .mapped_rows(.mapping(list(.x, .y), .f, ...), .id)

`purrr::pmap` <- function(.l, .f, ..., .progress) .mapped_list(.mapping(.in_parallel(.l), .f, ...))
`purrr::pmap_dbl` <- function(.l, .f, ..., .progress) .mapped_vector(.mapping(.in_parallel(.l), .f, ...), "double")
`purrr::pmap_int` <- function(.l, .f, ..., .progress) .mapped_vector(.mapping(.in_parallel(.l), .f, ...), "integer")
`purrr::pmap_lgl` <- function(.l, .f, ..., .progress) .mapped_vector(.mapping(.in_parallel(.l), .f, ...), "logical")
`purrr::pmap_chr` <- function(.l, .f, ..., .progress) .mapped_vector(.mapping(.in_parallel(.l), .f, ...), "character")
`purrr::pmap_dfr` <- function(.l, .f, ..., .id = NULL) .mapped_rows(.mapping(.in_parallel(.l), .f, ...), .id)

`purrr::imap` <- function(.x, .f, ...) .mapped_list(.mapping(list(.x, .positions(.x)), .f, ...))
`purrr::imap_dbl` <- function(.x, .f, ...) .mapped_vector(.mapping(list(.x, .positions(.x)), .f, ...), "double")

`purrr::list_rbind` <- function(x) {
  if (.likely(length(x) > 0L)) `dplyr::bind_rows`(x) else .refuse("list_rbind() needs at least one data frame")
}

`purrr::reduce` <- function(.x, .f, ..., .init) {
  f <- .as_mapper(.f)
  step <- function(a, b) f(a, b, ...)
  if (!missing(.init)) return(Reduce(step, .x, .init))
  if (length(.x) == 0L) stop("Must supply `.init` when `.x` is empty.")
  Reduce(step, .x[-1L], .x[[1L]])
}

`rlang::set_names` <- function(x, nm = x) setNames(x, as.character(nm))
