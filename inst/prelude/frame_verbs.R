# Base R's verbs for data frames.

subset <- function(x, subset, select, drop = FALSE) {
  if (!is.data.frame(x) && !is.matrix(x)) return(x[.as_flags(subset)])
  rows <- if (missing(subset)) .recycle(TRUE, nrow(x)) else .as_flags(.value_among(if (is.list(x)) x, .quoted(subset)))
  # R takes the columns too, which leaves a plain data frame no other attributes.
  if (is.data.frame(x)) x <- .with_all_columns(x)
  if (missing(select)) return(x[rows, , drop = drop])
  places <- setNames(.unroll(ncol(x), identity), colnames(x))
  x[rows, .value_among(places, .quoted(select)), drop = drop]
}

.as_flags <- function(test) {
  if (is.logical(test)) .bare(test) & !is.na(.bare(test)) else stop("'subset' must be logical")
}

transform <- function(`_data`, ...) {
  x <- if (is.data.frame(`_data`)) `_data` else .refuse("transform() takes a data frame")
  values <- .map_fields(.quoted_arguments(...), function(quoted) .value_among(x, quoted))
  if (length(values) == 0L) return(x)
  is_old <- .known(.in_r("%in%", names(values), names(x)))
  if (is.null(names(values)) || .known(any(names(values) == ""))) .refuse("transform() needs a name for each column")
  .unroll(length(values), function(k) if (is_old[[k]]) x[[.known(names(values)[[k]])]] <<- values[[k]])
  if (.known(any(is_old))) x <- .side_by_side(list(x), NULL, TRUE, FALSE)
  if (.known(all(is_old))) x else .side_by_side(c(list(x), values[!is_old]), NULL, TRUE, FALSE)
}

# R adds the new variables last one first.
within <- function(data, expr) {
  values <- rev(.assigned_among(data, .quoted(expr)))
  .unroll(length(values), function(k) data[[.known(names(values)[[k]])]] <<- values[[k]])
  data
}

complete.cases <- function(...) {
  is_complete <- function(x) {
    if (is.data.frame(x)) return(Reduce(`&`, .map_fields(.columns(x), is_complete)))
    if (is.list(x)) return(in_all(.map_fields(x, in_field)))
    .bare(if (is.matrix(x)) rowSums(is.na(x)) == 0 else !is.na(x))
  }
  in_field <- function(x) if (is.list(x)) stop("invalid 'type' (list) of argument") else is_complete(x)
  in_all <- function(flags) {
    if (any(lengths(flags) != length(flags[[1L]]))) stop("not all arguments have the same length")
    Reduce(`&`, flags)
  }
  if (is.data.frame(..1) && .certain(length(..1) == 0L)) return(.recycle(TRUE, nrow(..1)))
  in_all(lapply(list(...), is_complete))
}

# The attribute `na.action` is made from `.omitted`, if that has any items.
na.omit <- function(object) {
  if (is.null(object) || (is.list(object) && !is.data.frame(object))) return(object)
  if (is.array(object) && !is.matrix(object)) return(object)
  .omits("na.action")
  is_kept <- complete.cases(object)
  gone <- .which(!is_kept)
  if (is.data.frame(object)) {
    labels <- .on_demand(length(gone), as.character(.take(.row_ids(object), gone)))
    omitted <- setNames(gone, labels)
    if (!is.null(.parts(object)$.omitted) && length(gone) == 0L) omitted <- .parts(object)$.omitted
    return(.with_part(.frame_rows(object, .which(is_kept), TRUE), ".omitted", omitted))
  }
  if (!is.factor(object) && .representation(object) != "atomic") .refuse("use `x[!is.na(x)]` on this object")
  labels <- if (is.matrix(object)) rownames(object) else names(object)
  if (is.matrix(object) && !.assumed(length(gone) <= 1L)) {
    gone <- unique((.which(.bare(is.na(object))) - 1L) %% nrow(object) + 1L)
  }
  omitted <- setNames(if (is.matrix(object)) as.double(gone) else gone, labels[gone])
  .with_attribute(.gathered(object, .which(is_kept)), ".omitted", omitted)
}
