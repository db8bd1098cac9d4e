# A factor is its `codes`, its `levels`, and whether it `is_ordered`.

.codes <- function(x) .parts(x)$codes
.with_codes <- function(x, codes) .instance("factor", codes = codes, levels = levels(x), is_ordered = is.ordered(x))
.texts <- function(x) if (is.factor(x)) as.character(x) else x

levels <- function(x) if (is.factor(x)) .parts(x)$levels
nlevels <- function(x) length(levels(x))
is.ordered <- function(x) is.factor(x) && .parts(x)$is_ordered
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
  .texts(e1) == .texts(e2)
}

`!=.factor` <- function(e1, e2) !(e1 == e2)
`<.factor` <- function(e1, e2) .place(e1, e2) < .place(e2, e1)
`<=.factor` <- function(e1, e2) .place(e1, e2) <= .place(e2, e1)
`>.factor` <- function(e1, e2) e2 < e1
`>=.factor` <- function(e1, e2) e2 <= e1

# Where the items of one operand stand among the levels of an ordered factor.
.place <- function(x, other) {
  if (!is.factor(x)) return(match(x, levels(other)))
  if (!.known(is.ordered(x), "whether a factor is ordered")) .refuse("only an ordered factor has less and greater")
  if (is.factor(other) && !identical(levels(x), levels(other))) stop("level sets of factors are different")
  as.integer(x)
}
