# Classes and attributes. A vector holds its own names and dimensions. A value with any other attribute is an `object`,
# whose parts are its `.data` and then those attributes. Factors and data frames keep theirs after their own parts.

.object <- function(data, attributes, classes) {
  if (length(attributes) == 0L && is.null(classes)) return(data)
  .instance("object", c(list(.data = data), attributes), classes)
}

.contents <- function(x) switch(.representation(x), object = , table = , factor = .parts(x)$.data, x)

.other_attributes <- function(x) {
  switch(.representation(x),
    object = ,
    factor = .parts(x)[-1L],
    table = .parts(x)[-(1:2)],
    data.frame = .parts(x)[-(1:4)],
    formula = .refuse("a formula's attributes are not kept on the device"),
    list()
  )
}

.with_part <- function(x, name, value) {
  parts <- .parts(x)
  parts[[name]] <- value
  .instance(.representation(x), parts, oldClass(x))
}

class <- function(x) {
  if (!is.null(oldClass(x))) return(oldClass(x))
  if (.representation(x) == "table" && .has_one_axis(x)) return("array")
  x <- .contents(x)
  if (is.function(x)) return("function")
  if (is.list(x)) return("list")
  if (is.array(x)) return(if (is.matrix(x)) c("matrix", "array") else "array")
  .take(c("NULL", "logical", "integer", "numeric", "character"), .mode_number(x) + 1L)
}

typeof <- function(x) {
  x <- .contents(x)
  if (is.function(x) || .representation(x) == "formula") .refuse("typeof() takes only data on the device")
  if (is.list(x)) "list" else .take(c("NULL", "logical", "integer", "double", "character"), .mode_number(x) + 1L)
}
storage.mode <- typeof
mode <- function(x) if (is.function(x)) "function" else if (is.numeric(.contents(x))) "numeric" else typeof(x)
.mode_number <- function(x) is.logical(x) + 2L * is.integer(x) + 3L * is.double(x) + 4L * is.character(x)
is <- function(object, class2) {
  is_plain <- .in_r("is_unknown_to_s4", class2, oldClass(object), .otherwise = "a class must be known before the run")
  if (is_plain) inherits(object, class2) else .refuse("is() follows S4's rules for this class; use inherits()")
}
.inherits_implicitly <- function(x, what) any(class(x) %in% what)

unclass <- function(x) {
  if (is.null(oldClass(x))) return(x)
  if (.representation(x) != "object" && !is.factor(x)) .refuse("this object cannot lose its class on the device")
  .object(.contents(x), .other_attributes(x), NULL)
}

`class<-` <- function(x, value) {
  if (length(value) == 0L) return(unclass(x))
  value <- .known(value, "a class")
  kind <- .in_r("representation_for", value, .otherwise = "a class must be strings")
  if (kind == "implicit") .refuse("this class would convert the value; use as.numeric() or its kin")
  if (.representation(x) == kind || .representation(x) == "record" || .representation(x) == "table") {
    return(.instance(.representation(x), .parts(x), value))
  }
  if (kind == "factor" && is.integer(.contents(x)) && !is.null(attr(x, "levels"))) {
    attributes <- .other_attributes(x)
    attributes$levels <- NULL
    return(.instance("factor", c(list(.data = .contents(x), levels = attr(x, "levels")), attributes), value))
  }
  if (kind == "data.frame" && is.list(x)) .refuse("use as.data.frame() or data.frame()")
  if (kind != "object") .refuse("a value cannot be given this class on the device; use its constructor")
  if (is.null(x)) stop("attempt to set an attribute on NULL")
  x <- unclass(x)
  .object(.contents(x), .other_attributes(x), value)
}

`oldClass<-` <- `class<-`
I <- function(x) if (inherits(x, "AsIs")) x else `class<-`(x, c("AsIs", oldClass(x)))

attr <- function(x, which, exact = FALSE) {
  which <- .known(which, "an attribute's name")
  if (.representation(x) == "formula") return(.in_r("attr", x, which, exact, .otherwise = "the formula must be known"))
  value <- .other_attributes(x)[[which, exact = exact]]
  switch(which,
    class = oldClass(x),
    names = names(.contents(x)),
    dim = if (.representation(x) == "table") dim.table(x) else if (is.array(x)) dim(.contents(x)),
    dimnames = if (.representation(x) == "table") dimnames.table(x) else if (is.array(x)) dimnames(.contents(x)),
    row.names = if (is.data.frame(x)) .typed_row_ids(x),
    if (!is.null(value) || !.in_r("may_name_attribute", which, .omitted(), .otherwise = "invalid 'which'")) value else
      .refuse("this attribute is not kept on the device")
  )
}

`attr<-` <- function(x, which, value) {
  which <- .known(which, "an attribute's name")
  switch(which,
    class = `class<-`(x, value),
    names = ,
    .Names = `names<-`(x, value),
    dim = ,
    .Dim = `dim<-`(x, value),
    dimnames = ,
    .Dimnames = `dimnames<-`(x, value),
    row.names = ,
    tsp = ,
    .data = .refuse("this attribute cannot be set on the device"),
    .with_attribute(x, if (which == ".Label") "levels" else which, value)
  )
}

.with_attribute <- function(x, name, value) {
  if (is.factor(x) || is.data.frame(x) || .representation(x) == "table") return(.with_part(x, name, value))
  if (!is.null(oldClass(x)) && .representation(x) != "object") .refuse("this object takes no attributes on the device")
  if (is.null(x) && !is.null(value)) stop("attempt to set an attribute on NULL")
  attributes <- .other_attributes(x)
  attributes[[name]] <- value
  .object(.contents(x), attributes, oldClass(x))
}

attributes <- function(x) {
  if (!is.null(.omitted()) || is.data.frame(x) || .representation(x) == "table") {
    .refuse("not every attribute is kept on the device; use attr()")
  }
  all <- list()
  for_name <- function(name) {
    if (.known(!is.null(attr(x, name)), "which attributes a value has")) all[[name]] <<- attr(x, name)
  }
  lapply(list("names", "dim", "dimnames"), for_name)
  all <- c(all, .other_attributes(x))
  for_name("class")
  if (length(all) > 0L) all
}

`attributes<-` <- function(x, value) {
  x <- if (is.list(x)) unname(as.list(unclass(x))) else .bare(.contents(x))
  is_dim <- .known(names(value) == "dim", "an attribute's name")
  do.call(structure, c(list(x), value[is_dim], value[!is_dim]))
}

structure <- function(.Data, ...) {
  given <- list(...)
  classes <- given[["class"]]
  given$class <- NULL
  .unroll(length(given), function(k) attr(.Data, names(given)[[k]]) <<- given[[k]])
  if (is.null(classes)) .Data else `class<-`(.Data, classes)
}

as.vector.object <- function(x, mode = "any") if (is.list(x)) x else as.vector(.contents(x), mode)
as.list.object <- function(x) if (is.list(x)) x else lapply(x, identity)
unlist.object <- function(x, ...) if (is.list(x)) unlist(.contents(x), ...) else x
ifelse.object <- function(test, yes, no) .with_part(test, ".data", ifelse(.contents(test), yes, no))
rev.object <- function(x) x[rev(seq_len(length(x)))] # nolint: seq_linter.
is.vector.object <- function(x) {
  is.null(oldClass(x)) && identical(names(.parts(x)), c(".data", ".omitted")) && length(.parts(x)$.omitted) == 0L &&
    is.vector(.contents(x))
}

.take.object <- function(x, at) {
  if (.is_time(x) || inherits(x, "AsIs")) x[at] else .take(setNames(.bare(x), names(x)), at)
}
.recycle.object <- function(x, ...) .take(x, .recycle(seq_along(x), ...))
`[.AsIs` <- function(x, ...) I(.contents(x)[...])

# A record is a fit, a test or a condition that lacks some of R's fields. To ask for one of those is refused, where a
# list would give NULL.
.record <- function(.classes, ...) .instance("record", list(...), .classes)

`[.record` <- function(x, i) {
  i <- .field_names(x, i)
  setNames(lapply(as.list(i), function(name) x[[name]]), i)
}

`[[<-.record` <- function(x, i, value) .with_part(x, .field_names(x, i), value)

.field_names <- function(x, i) {
  if (is.character(i)) return(i)
  fit <- if (inherits(x, c("summary.lm", "summary.glm"))) x$.fit else x
  # R leaves these fields out where they are NULL, which moves the others.
  has_weights <- inherits(fit, "lm") && !is.null(.parts(fit)$weights)
  has_omissions <- inherits(x, "summary.glm") && !.known(is.null(.omissions(fit$.model)), "whether rows are missing")
  names <- .in_r_if_known("fields_at", oldClass(x), i, has_weights, has_omissions)
  if (is.null(names)) .refuse("take these fields of a fit or a test by name") else .known(names)
}

`[[.record` <- function(x, i, exact = TRUE) {
  i <- .field_names(x, i)
  if (inherits(x, "condition") && i == "message") return(.message_of(.parts(x)$.text))
  value <- .parts(x)[[i, exact = exact]]
  if (.certain(is.null(value))) .further_field(x, i) else if (.likely(!is.null(value))) value else .not_computed()
}

# Some fields are made only when they are read.
.further_field <- function(x, name) {
  if (.has_whole_form(x)) .field_of_lm(x, name) else if (inherits(x, "coxph")) .field_of_cox(x, name) else
    .not_computed()
}

.not_computed <- function() .refuse("this field is not computed on the device")
