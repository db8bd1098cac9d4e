# A table, or an array of one dimension, holds its cells as `.data` and the names of its dimnames as `.titles`. Cells
# with one axis are a vector or a list, and its names are the dimnames. Primitives take a table as its cells.

.table <- function(cells, titles, classes = "table") .instance("table", list(.data = cells, .titles = titles), classes)
.titles <- function(x) if (.representation(x) == "table") .parts(x)$.titles
.with_cells <- function(x, cells) .with_part(x, ".data", cells)
.has_one_axis <- function(x) .known(is.null(dim(.contents(x))), "a table's number of dimensions")

.table_by <- function(cells, factors, titles, classes) {
  if (length(factors) > 3L) .refuse("a table can have at most three dimensions")
  if (length(factors) == 1L) {
    return(.table(setNames(cells, if (.likely(length(cells) > 0L)) levels(factors[[1L]])), titles, classes))
  }
  factors <- unname(factors)
  .table(.with_axes(cells, unlist(lapply(factors, nlevels)), lapply(factors, levels)), titles, classes)
}

# R makes the attribute `call` after the run, from the arguments as they were `written`.
.with_call <- function(x, classes, name, written) {
  .omits("call")
  .instance("table", c(.parts(x), list(.call = c(name, written))), classes)
}

# The `cells` that an elementwise function gave, with the axes of its operands.
.with_axes_of <- function(operands, cells, keeps_class) {
  is_table <- function(x) .representation(x) == "table"
  tables <- operands[.known(unlist(lapply(operands, is_table)))]
  first <- tables[[1L]]
  if (.has_one_axis(first)) {
    lapply(operands, function(x) {
      if (is.array(x) || (is_table(x) && length(x) != length(first))) stop("non-conformable arrays")
    })
    if (!.likely(length(cells) == length(first))) .refuse("the result would be longer than this table; use c()")
    labels <- Reduce(function(a, b) if (is.null(a)) b else a, lapply(tables, names))
    cells <- setNames(if (is.list(cells)) cells else .bare(cells), labels)
  }
  is_outranked <- !is_table(operands[[1L]]) && .known(!is.null(dimnames(operands[[1L]])), "whether there are dimnames")
  classed <- Reduce(function(a, b) if (is.null(oldClass(a))) b else a, tables)
  others <- if (keeps_class) .other_attributes(classed)
  parts <- c(list(.data = cells, .titles = if (!is_outranked) .titles(first)), others)
  .instance("table", parts, if (keeps_class) oldClass(classed))
}

table <- function(..., exclude, useNA = "no", dnn, deparse.level = 1) {
  if (!missing(exclude) && !is.null(exclude)) .refuse("table() takes only NULL for `exclude`")
  useNA <- .known(if (missing(useNA) && !missing(exclude)) "ifany" else .choice(useNA, "no", "ifany", "always"))
  keys <- list(...)
  if (length(keys) == 0L) stop("nothing to tabulate")
  are_listed <- length(keys) == 1L && is.list(keys[[1L]])
  if (are_listed) keys <- as.list(keys[[1L]])
  titles <- if (!missing(dnn)) {
    as.character(unlist(dnn))
  } else if (are_listed) {
    if (is.null(names(keys))) .refuse("name the elements of the list") else names(keys)
  } else {
    .in_r("table_titles", names(keys), lapply(.quoted_arguments(...), .code_text), deparse.level)
  }
  lapply(keys, function(key) if (length(key) != length(keys[[1L]])) stop("all arguments must have the same length"))
  factors <- lapply(keys, function(key) {
    if (useNA == "no" && is.double(key) && !.assumed(!any(is.nan(key)))) key[is.nan(key)] <- NA
    if (useNA == "no") as.factor(key) else addNA(as.factor(key), useNA == "ifany")
  })
  ranks <- .crossed_ranks(factors)
  .table_by(tabulate(ranks$codes, ranks$size), factors, titles, "table")
}

xtabs <- function(formula, data = NULL, subset) {
  written <- .code_texts(if (missing(data)) {
    .quoted_arguments(formula = formula)
  } else if (missing(subset)) {
    .quoted_arguments(formula = formula, data = data)
  } else {
    .quoted_arguments(formula = formula, data = data, subset = subset)
  })
  sides <- .formula_columns(formula, data)
  columns <- c(sides$left, sides$right)
  rows <- .which(.bare(do.call(complete.cases, unname(columns)) & .is_in_subset(data, .quoted(subset))))
  factors <- lapply(sides$right, function(key) as.factor(.take(key, rows)))
  response <- if (length(sides$left) > 0L) sides$left[[1L]]
  weights <- if (is.null(response)) .recycle(1L, length(rows)) else .bare(.at_rows(response, rows))
  if (.known(is.matrix(response), "whether the response is a matrix")) {
    # Its columns are the levels of one more factor.
    columns <- .in_r("matrix_column_names", colnames(response), ncol(response))
    last <- .factor(.recycle(seq_len(ncol(response)), length(weights), length(rows)), columns)
    factors <- c(lapply(factors, function(key) .with_codes(key, .recycle(.codes(key), length(weights)))), list(last))
  }
  cells <- .by_cell(factors, function(at) sum(.take(weights, at)), 0L, TRUE)
  .with_call(cells, c("xtabs", "table"), "xtabs", written)
}

proportions <- function(x, margin = NULL) {
  if (is.data.frame(x)) .refuse("use as.matrix()")
  if (is.null(margin)) return(x / sum(x))
  if (.representation(x) == "table" && .has_one_axis(x)) return(x / .bare(x))
  margin <- .margin_numbers(x, margin)
  sweep(x, margin, apply(.contents(x), margin, sum), "/", check.margin = FALSE)
}
prop.table <- proportions

.margin_numbers <- function(x, margin) .known(if (.holds_strings(margin)) match(margin, .titles(x)) else margin)

marginSums <- function(x, margin = NULL) {
  if (is.null(margin)) return(sum(x))
  if (!is.array(x) && .representation(x) != "table") stop("'x' is not an array")
  margin <- .margin_numbers(x, margin)
  cells <- if (.has_one_axis(x)) .contents(x) else apply(.contents(x), margin, sum)
  .table(cells, .titles(x)[margin], oldClass(x))
}
margin.table <- marginSums

as.table <- function(x) {
  if (inherits(x, "table")) return(x)
  if (is.list(x) || !.likely(all(lengths(.labels(.contents(x))) > 0L))) .refuse("as.table() needs names on every axis")
  .table(.contents(x), .titles(x))
}

is.table <- function(x) inherits(x, "table")
is.array.table <- function(x) TRUE
is.vector.table <- function(x) FALSE
dim.table <- function(x) .extents(.contents(x))
nrow.table <- function(x) dim.table(x)[1L]
ncol.table <- function(x) dim.table(x)[2L]
rownames.table <- function(x) .labels(.contents(x))[[1L]]
as.list.table <- function(x) if (is.list(x)) x else as.list(.contents(x))
as.vector.table <- function(x, mode = "any") if (is.list(x)) x else as.vector(.contents(x), mode)
as.matrix.table <- function(x) if (.has_one_axis(x)) as.matrix(.contents(x)) else x
unclass.table <- function(x) .instance("table", .parts(x), NULL)
unname.table <- function(obj) .instance("table", .parts(.table(unname(.contents(obj)), NULL)), oldClass(obj))
unlist.table <- function(x, ...) unlist.object(x, ...)
lengths.table <- function(x, ...) .with_axes_of(list(x), lengths(.contents(x), ...), FALSE)
apply.table <- function(X, ...) if (.has_one_axis(X)) .refuse("use sapply()") else apply(.titled_cells(X), ...)
ifelse.table <- function(test, yes, no) .with_cells(test, ifelse(.contents(test), yes, no))
`names<-.table` <- function(x, value) {
  if (.has_one_axis(x)) .table(`names<-`(.contents(x), value), NULL, oldClass(x)) else .refuse("use `dimnames<-`")
}
`dim<-.table` <- function(x, value) .refuse("a table cannot be given other dimensions; use c() or matrix()")

`rownames<-.table` <- function(x, value) {
  .with_cells(x, if (.has_one_axis(x)) `names<-`(.contents(x), value) else `rownames<-`(.contents(x), value))
}

# A list cannot have names that are all empty, so those are left out.
dimnames.table <- function(x) {
  labels <- .labels(.contents(x))
  if (.known(all(unlist(lapply(labels, is.null))), "whether there are dimnames")) NULL else setNames(labels, .titles(x))
}

`dimnames<-.table` <- function(x, value) {
  cells <- .contents(x)
  cells <- if (.has_one_axis(x)) `names<-`(cells, value[[1L]]) else `dimnames<-`(cells, unname(value))
  .table(cells, names(value), oldClass(x))
}

# What apply() and outer() make of these labels has titles in R.
.labels.table <- function(x) .labels(.titled_cells(x))

.titled_cells <- function(x) {
  cells <- .contents(x)
  if (!is.null(.titles(x)) && !is.list(cells)) .note_titles(if (.has_one_axis(x)) as.matrix(cells) else cells)
  cells
}

# With the class "table", its rows mean nothing to these.
.as_set <- function(x) if (is.table(x)) .bare(x) else .contents(x)
duplicated.table <- function(x, ...) duplicated(.as_set(x), ...)
anyDuplicated.table <- function(x, ...) anyDuplicated(.as_set(x), ...)
unique.table <- function(x, ...) if (is.table(x)) unique(.bare(x), ...) else .refuse("use c() or as.vector() first")

.kept_class <- function(x) if (is.table(x)) "table"

t.table <- function(x) {
  titles <- if (!is.null(.titles(x))) if (.has_one_axis(x)) c("", .titles(x)) else rev(.titles(x))
  .instance("table", c(list(.data = t(.contents(x)), .titles = titles), .other_attributes(x)), oldClass(x))
}

aperm.table <- function(a, perm = NULL) {
  if (.has_one_axis(a)) return(a)
  perm <- if (is.null(perm)) rev(seq_len(.rank(a))) else .margin_numbers(a, perm)
  .table(aperm(.contents(a), perm), .titles(a)[perm], oldClass(a))
}

# A part of one axis stays an array only if it has several cells.
.part_of_table <- function(x, cells, drop = TRUE) {
  if (drop && .settled(length(cells) <= 1L)) cells else .table(cells, .titles(x), .kept_class(x))
}

.take.table <- function(x, at) {
  if (.has_one_axis(x)) .part_of_table(x, .items(.contents(x), at)) else .take(.contents(x), at)
}

sort.table <- function(x, ...) {
  sorted <- sort(.contents(x), ...)
  if (.has_one_axis(x)) .part_of_table(x, sorted) else sorted
}

.table_lines <- function(x, at) if (.has_one_axis(x)) x[at, drop = FALSE] else .rows(x, at)
head.table <- function(x, n = 6L) .table_lines(x, head(seq_len(NROW(x)), n))
tail.table <- function(x, n = 6L) .table_lines(x, tail(seq_len(NROW(x)), n))

`[.table` <- function(x, ..., drop = TRUE) {
  cells <- .contents(x)
  if (...length() == 1L) {
    return(if (missing(..1)) x else if (.has_one_axis(x)) .part_of_table(x, cells[..1], drop) else cells[..1])
  }
  block <- cells[..., drop = FALSE]
  is_kept <- dim(block) != 1L | !drop
  if (.settled(sum(is_kept) < 2L)) return(drop(block))
  .table(if (.rank(block) == 2L || !drop) block else drop(block), .titles(x)[is_kept], .kept_class(x))
}

# `x[i] <- value` with a new name makes a longer vector, which R leaves the class.
`[<-.table` <- function(x, ..., value) {
  cells <- `[<-`(.contents(x), ..., value = value)
  if (.likely(length(cells) == length(x))) .with_cells(x, cells) else .refuse("a table cannot grow; use c()")
}

as.data.frame.table <- function(x, row.names = NULL, ..., responseName = "Freq", stringsAsFactors = TRUE) {
  if (!is.null(row.names) || ...length() > 0L) .refuse("only `responseName` and `stringsAsFactors` are taken here")
  if (!is.table(x)) {
    if (!is.null(oldClass(x))) stop("cannot coerce class '\"", oldClass(x)[[1L]], "\"' to a data.frame")
    return(if (.has_one_axis(x)) .refuse("use data.frame()") else as.data.frame(.contents(x)))
  }
  if (!.likely(length(x) > 0L)) .refuse("an empty table cannot be made a data frame")
  labels <- .labels(.contents(x))
  each <- 1L
  keys <- lapply(labels, function(texts) {
    if (is.null(texts)) .refuse("a table needs names on every axis to be made a data frame")
    key <- .recycle(.without_na_level(.factor(seq_along(texts), texts)), length(x), each)
    each <<- each * length(texts)
    if (.known(stringsAsFactors)) key else as.character(key)
  })
  names <- .in_r("table_column_names", .titles(x), length(keys), responseName, .otherwise = "the titles must be known")
  .frame(setNames(c(keys, list(.bare(x))), names), length(x), NULL)
}
