# A factor's parts are its codes, as `.data`, and its `levels`.

.factor <- function(codes, levels, is_ordered = FALSE) {
  .instance("factor", list(.data = codes, levels = levels), c(if (.known(is_ordered, "`ordered`")) "ordered", "factor"))
}

.codes <- function(x) .parts(x)$.data
.with_codes <- function(x, codes) .with_part(x, ".data", codes)
.texts <- function(x) if (is.factor(x)) as.character(x) else x

factor <- function(x, levels, labels = NULL, exclude, ordered = is.ordered(x)) {
  if (!missing(exclude)) .refuse("factor() does not take `exclude`")
  if (missing(levels)) {
    found <- if (is.factor(x)) droplevels(.without_na_level(x)) else .factor_of(.bare(x))
    codes <- as.integer(found)
    texts <- .parts(found)$levels
  } else {
    if (anyDuplicated(levels) > 0L) stop("factor level [", anyDuplicated(levels), "] is duplicated")
    if (!.likely(!anyNA(levels))) .refuse("NA cannot be a level on the device")
    texts <- as.character(levels)
    is_text <- is.character(levels) || is.character(x) || is.factor(x)
    codes <- if (is_text) match(as.character(x), texts) else match(x, levels)
  }
  if (!is.null(labels)) {
    if (!.likely(length(labels) == length(texts) && anyDuplicated(labels) == 0L)) {
      .refuse("factor() needs a label of its own for each level")
    }
    texts <- as.character(labels)
  }
  .factor(setNames(codes, names(x)), texts, ordered)
}

.without_na_level <- function(x) {
  if (.likely(!anyNA(levels(x)))) x else .with_codes(x, .pick(is.na(as.character(x)), NA_integer_, .codes(x)))
}

ordered <- function(x, ...) factor(x, ..., ordered = TRUE)
as.factor <- function(x) if (is.factor(x)) x else factor(x)

# R sorts and spells the values that x might have. If there is no telling which, they must be small whole numbers.
.factor_of <- function(x) {
  candidates <- .domain(x)
  is_guess <- is.null(candidates)
  if (is_guess) candidates <- if (is.numeric(x)) -100:899 else .refuse("give factor() its `levels`")
  sorted <- .in_r("sorted_levels", candidates, .otherwise = "give factor() its `levels`")
  codes <- match(x, sorted$values)
  if (!.likely(!any(is.na(codes) & !(is.na(x) & !.is_nan(x))))) .refuse("give factor() its `levels`")
  all <- .factor(codes, sorted$texts)
  if (is_guess) .with_used_levels(all) else droplevels(all)
}

.is_nan <- function(x) if (.known(is.character(x))) FALSE else is.nan(x)

droplevels <- function(x) {
  if (!is.factor(x)) .refuse("droplevels() takes a factor")
  if (.assumed(all(tabulate(x, nlevels(x)) > 0L))) return(x)
  if (!is.null(.other_attributes(x)[["contrasts"]])) .refuse("a factor with contrasts must have all its levels")
  .with_used_levels(x)
}

.with_used_levels <- function(x) {
  is_used <- tabulate(x, nlevels(x)) > 0L
  .with_part(.with_codes(x, setNames(cumsum(is_used)[as.integer(x)], names(x))), "levels", levels(x)[is_used])
}

levels <- function(x) .other_attributes(x)[["levels"]]
nlevels <- function(x) length(levels(x))
is.ordered <- function(x) inherits(x, "ordered")
length.factor <- function(x) length(.codes(x))
names.factor <- function(x) names(.codes(x))
unname.factor <- function(obj) .with_codes(obj, unname(.codes(obj)))
is.na.factor <- function(x) is.na(.codes(x))
as.integer.factor <- function(x) as.integer(.codes(x))
as.double.factor <- function(x) as.double(.codes(x))
as.numeric.factor <- as.double.factor
as.character.factor <- function(x) levels(x)[.bare(.codes(x))]
as.vector.factor <- function(x, mode = "any") if (mode == "any") as.character(x) else .refuse("use as.integer()")

`[.factor` <- function(x, i) .with_codes(x, if (missing(i)) .codes(x) else .codes(x)[i])
`[[.factor` <- function(x, i) .with_codes(x, .codes(x)[[i]])
.take.factor <- function(x, at) .with_codes(x, .take(.codes(x), at))
.recycle.factor <- function(x, ...) .with_codes(x, .recycle(.codes(x), ...))

`==.factor` <- function(e1, e2) {
  if (is.factor(e1) && is.factor(e2) && !(all(levels(e1) %in% levels(e2)) && nlevels(e1) == nlevels(e2))) {
    stop("level sets of factors are different")
  }
  .compared(e1) == .compared(e2)
}

# A level that is NA equals itself, and no string that data would hold.
.compared <- function(x) if (is.factor(x)) .pick(is.na(levels(x)), "  NA ", levels(x))[.bare(.codes(x))] else x

`!=.factor` <- function(e1, e2) !(e1 == e2)
`<.factor` <- function(e1, e2) .place(e1, e2) < .place(e2, e1)
`<=.factor` <- function(e1, e2) .place(e1, e2) <= .place(e2, e1)
`>.factor` <- function(e1, e2) e2 < e1
`>=.factor` <- function(e1, e2) e2 <= e1

# Where the items of one operand stand among the levels of an ordered factor.
.place <- function(x, other) {
  if (!is.factor(x)) return(match(x, levels(other)))
  if (!is.ordered(x)) .refuse("only an ordered factor has less and greater")
  if (is.factor(other) && !identical(levels(x), levels(other))) stop("level sets of factors are different")
  as.integer(x)
}
