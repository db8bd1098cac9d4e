# A factor's parts are its codes, as `.data`, and its `levels`.

.factor <- function(codes, levels, is_ordered = FALSE) {
  .instance("factor", list(.data = codes, levels = levels), c(if (.known(is_ordered, "`ordered`")) "ordered", "factor"))
}

.codes <- function(x) .parts(x)$.data
.with_codes <- function(x, codes) .with_part(x, ".data", codes)
.texts <- function(x) if (is.factor(x)) as.character(x) else x

factor <- function(x = character(), levels, labels, exclude = NA, ordered = is.ordered(x)) {
  if (is.list(x)) .refuse("factor() takes a vector; use unlist()")
  if (.certain(is.null(x))) x <- character()
  found <- if (missing(levels)) .factor_of(x) else .factor_with(x, levels, exclude)
  if (missing(levels) && !missing(exclude)) {
    if (!anyNA(exclude) && anyNA(found)) found <- addNA(found)
    if (length(exclude) > 0L) found <- .with_levels_kept(found, !levels(found) %in% as.character(exclude))
  }
  if (!missing(labels)) found <- .labelled(found, labels)
  .factor(setNames(as.integer(found), names(x)), levels(found), ordered)
}

.factor_of <- function(x) {
  if (is.factor(x)) return(.with_only_used_levels(.without_na_level(x)))
  if (!.is_time(x)) x <- .bare(x)
  ranks <- .ranks(x, "factor")
  if (!is.null(ranks$texts)) return(.with_only_used_levels(.factor(ranks$codes, ranks$texts)))
  .factor(ranks$codes, .on_demand(ranks$size, as.character(.take(x, .first_members(.groups(ranks, TRUE))))))
}

.factor_with <- function(x, levels, exclude) {
  levels <- .texts(levels)
  is_excluded <- levels %in% exclude
  if (!.assumed(!any(is_excluded))) levels <- levels[!is_excluded]
  if (anyDuplicated(levels) > 0L) stop("factor level [", anyDuplicated(levels), "] is duplicated")
  codes <- match(x, levels)
  # R compares their texts, in which doubles have 15 digits.
  if (is.double(x) && is.numeric(levels) && !.are_whole(c(x, levels))) {
    codes <- match(signif(x, 15L), signif(levels, 15L))
  }
  .factor(codes, .labels_for(length(levels), list(levels), as.character(levels)))
}

# Labels that R can make now are known. Others are made if they are used.
.labels_for <- function(n, sources, labels) {
  is_ready <- function(x) .is_known(x) || (.holds_strings(x) && length(sources) == 1L)
  if (.known(all(unlist(lapply(sources, is_ready))))) labels else .on_demand(n, labels)
}

.labelled <- function(x, labels) {
  if (length(labels) != nlevels(x) && length(labels) != 1L) {
    stop("invalid 'labels'; length ", length(labels), " should be 1 or ", nlevels(x))
  }
  if (.settled(length(labels) == 1L && nlevels(x) != 1L)) {
    return(.with_part(x, "levels", .on_demand(nlevels(x), paste0(labels, seq_len(nlevels(x))))))
  }
  .with_levels_merged(x, as.character(labels), FALSE)
}

# Each level gets a new text, and those that then agree become one.
.with_levels_merged <- function(x, texts, drops_na) {
  is_plain <- if (.is_known(texts)) .in_r("are_plain_levels", texts) else anyDuplicated(texts) == 0L && !anyNA(texts)
  if (.assumed(is_plain)) return(.with_part(x, "levels", texts))
  merged <- unique(if (drops_na) texts[!is.na(texts)] else texts)
  .recoded(x, match(texts, merged), merged)
}

# `places` says which of the new levels each old one becomes.
.recoded <- function(x, places, levels) {
  .with_part(.with_codes(x, setNames(places[as.integer(x)], names(x))), "levels", levels)
}

`levels<-` <- function(x, value) {
  if (!is.factor(x)) return(`attr<-`(x, "levels", value))
  if (is.list(value)) {
    texts <- rep(names(value), lengths(value))[match(levels(x), unlist(value, use.names = FALSE))]
    return(.recoded(x, match(texts, names(value)), names(value)))
  }
  if (nlevels(x) > length(value)) stop("number of levels differs")
  .with_levels_merged(x, as.character(value), TRUE)
}

.with_levels_kept <- function(x, is_kept) .recoded(x, .or_missing(cumsum(is_kept), is_kept), levels(x)[is_kept])

# Levels that are made on demand are none of them NA.
.without_na_level <- function(x) {
  if (.is_placeholder(levels(x)) || .likely(!anyNA(levels(x)))) x else .with_levels_kept(x, !is.na(levels(x)))
}

.with_only_used_levels <- function(x) {
  is_used <- tabulate(x, nlevels(x)) > 0L
  if (.assumed(all(is_used))) return(x)
  if (!is.null(.other_attributes(x)[["contrasts"]])) .refuse("a factor with contrasts must have all its levels")
  .with_levels_kept(x, is_used)
}

droplevels <- function(x) {
  if (is.data.frame(x)) {
    return(.frame_like(x, .map_fields(.columns(x), function(each) if (is.factor(each)) droplevels(each) else each)))
  }
  if (is.factor(x)) .with_only_used_levels(x) else .refuse("droplevels() takes a factor or a data frame")
}

addNA <- function(x, ifany = FALSE) {
  x <- as.factor(x)
  if (ifany && !anyNA(x)) return(x)
  texts <- if (.likely(!anyNA(levels(x)))) c(levels(x), NA) else levels(x)
  codes <- as.integer(.pick(is.na(x), .first_where(is.na(texts)), .codes(x)))
  .factor(setNames(codes, names(x)), texts, is.ordered(x))
}

ordered <- function(x = character(), ...) factor(x, ..., ordered = TRUE)
as.factor <- function(x) if (is.factor(x)) x else factor(x)
as.ordered <- function(x) if (is.ordered(x)) x else factor(x, ordered = TRUE)

gl <- function(n, k, length = n * k, labels = seq_len(n), ordered = FALSE) {
  .factor(.recycle(seq_len(n), length, k), .labels_for(n, list(labels), as.character(labels)), ordered)
}

relevel <- function(x, ref) {
  if (!is.factor(x)) stop("'relevel' only for (unordered) factors")
  if (length(ref) != 1L) stop("'ref' must be of length one")
  first <- if (.holds_strings(ref)) match(ref, levels(x)) else as.integer(ref)
  if (is.na(first)) stop("'", ref, "' must be an existing level")
  if (first < 1L || first > nlevels(x)) stop("ref = ", first, " must be in 1L:", nlevels(x))
  codes <- .codes(x)
  known <- if (.is_known(ref)) .in_r_if_known("relevelled", levels(x), ref)
  texts <- if (is.null(known)) c(levels(x)[[first]], levels(x)[-first]) else known
  .factor(setNames(as.integer(.pick(codes == first, 1L, codes + (codes < first))), names(x)), texts)
}

interaction <- function(..., drop = FALSE, sep = ".", lex.order = FALSE) {
  factors <- unname(.as_factors(if (...length() == 1L) ..1 else list(...)))
  if (!.likely(all(lengths(factors) == length(factors[[1L]])))) .refuse("the factors must be of one length")
  lex.order <- .known(lex.order)
  crossed <- Reduce(function(a, b) {
    size <- nlevels(a) * nlevels(b)
    each <- if (lex.order) c(nlevels(b), 1L) else c(1L, nlevels(a))
    texts <- .labels_for(size, list(levels(a), levels(b)), {
      paste(.recycle(levels(a), size, each[[1L]]), .recycle(levels(b), size, each[[2L]]), sep = sep)
    })
    .factor((as.integer(a) - 1L) * each[[1L]] + (as.integer(b) - 1L) * each[[2L]] + 1L, texts)
  }, factors)
  crossed <- .factor(as.integer(crossed), levels(crossed))
  if (drop) .with_only_used_levels(crossed) else crossed
}

cut <- function(x, breaks, labels = NULL, include.lowest = FALSE, right = TRUE, dig.lab = 3L, ordered_result = FALSE) {
  if (!is.numeric(x)) stop("'x' must be numeric")
  x <- .numbers(x)
  is_count <- .known(length(breaks) == 1L, "whether `breaks` is a number of intervals")
  given <- if (is_count) .even_breaks(x, breaks) else .numbers(breaks)
  ends <- if (is_count || .assumed(!anyNA(given) && all(diff(given) >= 0))) given else sort(given)
  if (any(diff(ends) == 0, na.rm = TRUE)) stop("'breaks' are not unique")
  if (length(ends) < 2L) .refuse("cut() needs two breaks that are not missing")
  count <- length(ends) - 1L
  codes <- .count_below(ends, x, !right)
  if (include.lowest) codes <- if (right) codes + (x == ends[[1L]]) else codes - (x == ends[[count + 1L]])
  codes <- .or_missing(codes, !is.na(x) & codes >= 1L & codes <= count)
  if (isFALSE(labels)) return(codes)
  if (!is.null(labels)) {
    if (length(labels) != count) stop("lengths of 'breaks' and 'labels' differ")
    return(.with_levels_merged(.factor(codes, character(), ordered_result), as.character(labels), FALSE))
  }
  arguments <- list(given, include.lowest, right, dig.lab)
  known <- if (.is_known(given)) .in_r_if_known("interval_labels", given, include.lowest, right, dig.lab)
  texts <- if (is.null(known)) .deferred(count, "interval_labels", arguments, "intervals") else known
  .factor(codes, texts, ordered_result)
}

# The outer ones are moved out by a thousandth of the range.
.even_breaks <- function(x, count) {
  if (is.na(count) || count < 2) stop("invalid number of intervals")
  count <- as.integer(count)
  low <- min(x, na.rm = TRUE)
  high <- max(x, na.rm = TRUE)
  if (!is.finite(low) || !is.finite(high)) stop("'from' must be a finite number")
  margin <- (if (high > low) high - low else if (low != 0) abs(low) else 1) / 1000
  from <- if (high > low) low else low - margin
  to <- if (high > low) high else high + margin
  steps <- seq_len(count + 1L) - 1L
  .pick(steps == 0L, low - margin, .pick(steps == count, high + margin, from + steps * ((to - from) / count)))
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
`[<-.factor` <- function(x, i, value) {
  codes <- .codes(x)
  new <- if (!is.factor(value)) {
    match(value, levels(x))
  } else if (.is_same_value(levels(value), levels(x))) {
    as.integer(value)
  } else {
    match(levels(value), levels(x))[as.integer(value)]
  }
  if (any(is.na(new) & !is.na(value))) warning("invalid factor level, NA generated")
  if (missing(i)) codes[] <- new else codes[i] <- new
  .with_codes(x, codes)
}

`[[<-.factor` <- function(x, i, value) {
  if (length(value) != 1L) stop("more elements supplied than there are to replace")
  `[<-`(x, i, value = value)
}

`names<-.factor` <- function(x, value) .with_codes(x, setNames(.codes(x), value))

c.factor <- function(..., recursive, use.names) {
  .refuse_arguments(use.names = !missing(use.names))
  parts <- list(...)
  if (!.known(all(unlist(lapply(unname(parts), is.factor))))) return(do.call(c, lapply(parts, .contents)))
  texts <- levels(parts[[1L]])
  are_alike <- .assumed(all(unlist(lapply(unname(parts), function(x) .same_levels(x, parts[[1L]])))))
  if (!are_alike) texts <- unique(do.call(c, lapply(unname(parts), levels)))
  codes_of <- function(x) if (are_alike) .codes(x) else setNames(match(levels(x), texts)[as.integer(x)], names(x))
  is_ordered <- all(unlist(lapply(unname(parts), function(x) is.ordered(x) && .same_levels(x, parts[[1L]]))))
  .factor(do.call(c, lapply(parts, codes_of)), texts, is_ordered)
}

.same_levels <- function(x, y) .is_same_value(levels(x), levels(y)) || .same_items(levels(x), levels(y))

.take.factor <- function(x, at) .with_codes(x, .take(.codes(x), at))
.recycle.factor <- function(x, ...) .with_codes(x, .recycle(.codes(x), ...))

`==.factor` <- function(e1, e2) {
  if (is.factor(e1) && is.factor(e2) && .is_same_value(levels(e1), levels(e2))) return(as.integer(e1) == as.integer(e2))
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
