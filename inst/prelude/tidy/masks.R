# Code among columns, group by group. Grouped data keeps the names of its keys as the part `.by`.

.group_names <- function(x) {
  if (!inherits(x, "grouped_df")) return(character())
  groups <- .other_attributes(x)[["groups"]]
  if (is.null(groups)) return(.parts(x)$.by)
  if (!isTRUE(attr(groups, ".drop"))) .refuse("groups that were made with `.drop = FALSE` are not supported")
  .in_r("setdiff", names(groups), ".rows")
}

.grouped_by <- function(x, by) {
  plain <- .tibble(.parts(x)$.data, nrow(x), .parts(x)$.rows)
  if (.known(length(by) == 0L)) return(plain)
  .omits("groups")
  .instance("data.frame", c(.parts(plain), list(.by = .known(by))), c("grouped_df", oldClass(plain)))
}

.is_grouped <- function(x) inherits(x, "grouped_df")
.ungrouped <- function(x) if (.is_grouped(x)) .grouped_by(x, character()) else x

.tidy_input <- function(x) {
  if (!is.data.frame(x)) .refuse("dplyr's verbs take a data frame here")
  if (.representation(.parts(x)$.data) != "list") .refuse("dplyr's verbs need columns that are known before the run")
  if (inherits(x, c("rowwise_df", "data.table"))) .refuse("use as.data.frame() or as_tibble() on these data")
  x
}

# Keys that are R's own are ranked once for all elements, and then gathered.
.ranks_of_column <- function(x, name) {
  method <- .known(.in_r("tidy_sort_method"))
  whole <- if (!is.null(.parts(x)$.rows)) .known_ranks(.parts(x)$.data[[name]], method)
  if (is.null(whole)) return(.key_ranks(x[[name]], method))
  whole <- .with_missing_last(whole)
  list(codes = .shown(x, whole$codes), size = whole$size)
}

.groups_by <- function(x, by) .groups(.joint_ranks(lapply(as.list(by), function(name) .ranks_of_column(x, name))))

# With no rows there is no group, yet code is evaluated once, for the type of its value.
.turns <- function(groups) if (.likely(groups$count > 0L)) groups$count else 1L
.rows_of_turn <- function(groups, k) if (.likely(groups$count > 0L)) .members(groups, k) else integer()

.view <- function(x, rows) .tibble(.parts(x)$.data, length(rows), .rows_below(x, rows))

.tidy_value <- function(quoted, frame, summaries = list(), by = character(), number = 1L) {
  if (is.list(quoted)) return(quoted[[1L]])
  .mask <- .instance("mask", list(frame = frame, summaries = summaries, by = by, number = number))
  .as_tidy_value(.among_tidily(list(summaries, frame, list(.data = .mask)), quoted))
}

`[[.mask` <- function(x, i, exact = TRUE) {
  value <- if (.certain(is.null(.parts(x)$summaries[[i]]))) .parts(x)$frame[[i]] else .parts(x)$summaries[[i]]
  if (is.null(value)) stop("Column `", i, "` not found in `.data`.") else value
}

# A value for each row.
.for_rows <- function(quoted, x, groups) {
  sized <- function(value, height) {
    if (.certain(is.null(value))) return(NULL)
    if (NROW(value) != height && NROW(value) != 1L) {
      stop("The result must be size ", height, " or 1, not ", NROW(value), ".")
    }
    if (.certain(NROW(value) == height)) value else .repeated(value, height)
  }
  if (is.null(groups)) return(sized(.tidy_value(quoted, x), nrow(x)))
  by <- .group_names(x)
  force(quoted)
  of_group <- function(k) {
    rows <- .rows_of_turn(groups, k)
    sized(.tidy_value(quoted, .view(x, rows), list(), by, k), length(rows))
  }
  form <- .form_of_result(of_group)
  if (form$is_null) return(NULL)
  if (!is.null(form$model)) {
    return(.filled_in(form$model, nrow(x), .turns(groups), function(k) .rows_of_turn(groups, k), of_group))
  }
  .gathered(.stacked_rows(.collect(.turns(groups), of_group, NULL), TRUE), .inverse(.order(groups$codes)))
}

# The places of the columns that the arguments select, with their new names.
.selected <- function(x, quoted, how = "select") {
  codes <- .map_fields(quoted, function(code) .code_for_host(code))
  kinds <- if (.in_r("asks_for_types", codes)) unlist(.map_fields(unname(.parts(x)$.data), .kind_of_column))
  unknown <- "this selection must be known before the run; use names, or all_of()"
  places <- .in_r("selected_columns", names(x), kinds, codes, how, .otherwise = unknown)
  if (is.null(places)) .refuse("where() takes only is.numeric() and its kin here")
  setNames(.known(places), .known(c(character(), names(places))))
}

.kind_of_column <- function(column) {
  if (!is.null(oldClass(column))) return(oldClass(column)[[1L]])
  if (is.list(column)) "list" else typeof(.prototype(column))
}

# One NA of its type, for R to tell what a function makes of it.
.prototype <- function(x) {
  if (.certain(is.null(x))) return(NULL)
  if (.holds_strings(x)) return(NA_character_)
  typed <- .of_one_type(.bare(x))
  if (is.null(typed)) .refuse("this value must have the same type for every element; use as.numeric()")
  if (is.double(typed)) NA_real_ else if (is.integer(typed)) NA_integer_ else NA
}

`dplyr::n` <- function() nrow(.parts(.current_mask())$frame)
`dplyr::cur_group_id` <- function() .parts(.current_mask())$number

`dplyr::across` <- function(.cols, .fns = NULL, ..., .names = NULL) {
  mask <- .current_mask()
  x <- .parts(mask)$frame
  if (length(.parts(mask)$summaries) > 0L) .refuse("across() must come before the other summaries")
  x <- x[.known(.in_r("setdiff", names(x), .parts(mask)$by))]
  if (missing(.cols)) .refuse("across() needs its columns; use everything()")
  places <- .selected(x, .quoted_arguments(.cols))
  functions <- lapply(if (is.list(.fns)) .fns else list(if (is.null(.fns)) identity else .fns), .as_mapper)
  labels <- .in_r_if_known("across_names", names(places), is.list(.fns), names(functions), length(functions), .names)
  if (is.null(labels)) .refuse("`.names` must be known, and may hold only {.col} and {.fn}")
  values <- .unroll(length(places), function(k) lapply(unname(functions), function(f) f(x[[places[[k]]]], ...)))
  .tibble_of(setNames(do.call(c, c(list(list()), values)), labels))
}
