# A string is its place in a table that R has made. So for a function of strings or whole numbers, R is given all the
# values that they can take before the run, and the device looks the answer up. Strings of other numbers are deferred
# (src/rlang/deferred_strings.hpp).

as.character <- function(x) {
  if (is.list(x)) return(.in_r("as.character", x, .otherwise = "as.character() takes a vector; use unlist()"))
  if (.certain(is.character(x))) return(.bare(x))
  if (.holds_strings(x) || .certain(is.null(x))) return(c(character(), .bare(x)))
  spelled <- .by_item_in_r("as.character", .bare(x))
  if (is.null(spelled)) .deferred_numbers(.bare(x)) else spelled
}

.pasted <- function(x) if (is.list(x) && .unrolls(x)) x else as.character(x)
.as_labels <- function(x) if (.certain(is.null(x)) || .holds_strings(x)) x else as.character(x)

# The `values` that x can take as a vector of R's, and where each item is `at` among them; or NULL. Whole numbers are
# taken to lie in a range, and in that of the next `tier` if they do not.
.enumerated <- function(x, tier) {
  if (.holds_strings(x)) return(.enumerate(x))
  x <- .of_one_type(x)
  few <- if (!is.null(x)) .few_values(x)
  if (!is.null(few) || is.null(x) || !.are_whole(x)) few else .within_tier(x, tier)
}

.enumerated_strings <- function(x) {
  set <- .enumerate(x)
  if (is.null(set)) .refuse("these strings are spelled after the run, so they can only be returned") else set
}

.of_one_type <- function(x) {
  if (.assumed(is.double(x))) return(as.double(x))
  if (.assumed(is.integer(x))) return(as.integer(x))
  if (.assumed(is.logical(x))) as.logical(x)
}

.few_values <- function(x) {
  values <- .domain(x)
  at <- if (!is.null(values)) match(x, values)
  if (!is.null(values) && .assumed(!anyNA(at))) list(values = values, at = at, is_tight = TRUE)
}

.are_whole <- function(x) {
  .certain(!is.double(x)) || .assumed(all((is.finite(x) & x == trunc(x)) | (is.na(x) & !is.nan(x))))
}

.within_tier <- function(x, tier) {
  range <- .in_r_if_known("whole_numbers", tier, is.double(x))
  if (is.null(range)) return(NULL)
  if (!.assumed(all(x >= range$low & x <= range$high, na.rm = TRUE), case = tier)) return(.within_tier(x, tier + 1L))
  list(values = range$values, at = as.integer(.pick(is.na(x), length(range$values), x - range$low + 1)))
}

# R's function of this `name`, for `arguments` that only the device knows. NULL leaves it to the caller.
.by_item <- function(name, arguments, may_vary, tier = 2L, most = 2^21) {
  arguments <- lapply(arguments, .texts)
  if (!is.null(arguments[["collapse"]])) return(.collapsed(name, arguments))
  varies <- .known(unlist(lapply(unname(arguments), function(x) !.certain(length(x) <= 1L) || !.is_known(x))))
  if (!.known(any(varies) && all(may_vary | !varies)) || any(unlist(lapply(arguments, is.list)))) return(NULL)
  sizes <- unlist(lapply(unname(arguments[may_vary]), length))
  is_paste <- name == "paste" || name == "paste0"
  n <- if (is_paste) max(sizes) else if (name == "substr") sizes[[1L]] else max(sizes) * (min(sizes) > 0L)
  if (name == "sprintf" && any(n %% sizes != 0L, na.rm = TRUE)) stop("arguments cannot be recycled to the same length")
  if (is_paste && !.assumed(min(sizes) > 0L)) {
    arguments <- .with_fields(arguments, varies, lapply(arguments[varies], .one_string_at_least))
  }
  found <- .looked_up(name, arguments, varies, n, if (.known(sum(varies) > 1L)) 1L else tier, most)
  is_only_shown <- (is_paste || name == "sprintf") && .certain(n == 1L)
  if (!is.null(found) || is_only_shown || !.in_r("gives_strings", name)) return(found)
  first <- arguments[varies][[1L]]
  if (!is_paste && name != "sprintf" && !.likely(is.null(names(first)) && !is.array(first))) return(NULL)
  .deferred(n, name, arguments)
}

.looked_up <- function(name, arguments, varies, n, tier, most) {
  sets <- lapply(unname(arguments[varies]), function(x) .enumerated(.bare(x), tier))
  if (.known(any(unlist(lapply(sets, is.null))))) return(NULL)
  given <- .with_fields(arguments, varies, lapply(sets, function(set) set$values))
  table <- .in_r_if_known("tabulate_call", name, given, varies, most)
  if (is.null(table)) return(NULL)
  at <- 1L
  lapply(rev(sets), function(set) at <<- (at - 1L) * length(set$values) + .recycle(set$at, n))
  found <- .take(table$values, at)
  first <- arguments[varies][[1L]]
  if (!table$keeps_names) found else if (.likely(length(first) == n)) .with_items(first, found)
}

.one_string_at_least <- function(x) if (length(x) == 0L) "" else as.character(x)

# x with other items.
.with_items <- function(x, items) {
  items <- .bare(items)
  if (is.array(x)) .with_axes(items, dim(x), .labels(x)) else setNames(items, names(x))
}

.collapsed <- function(name, arguments) {
  pieces <- .bare(do.call(get(name), arguments[.known(names(arguments) != "collapse")]))
  separator <- arguments[["collapse"]]
  found <- if (.certain(length(pieces) >= 1L && length(pieces) <= 16L)) {
    .by_item("paste", c(as.list(pieces), sep = separator), .known(c(is.na(pieces) | TRUE, FALSE)), most = 2^16)
  }
  if (is.null(found)) .deferred(1L, "paste", list(pieces, collapse = separator)) else found
}

# These are `Spelling`'s.
.spellings <- function(kind) switch(kind, any = 0L, distinct = 1L, intervals = 2L, numbers = 3L)

# The n strings that R's function of this `name`, or one of R/host-data.R, will give after the run.
.deferred <- function(n, name, arguments, kind = "any") {
  .on_demand(n, .defer(.serialize(c(arguments, list(name))), n, .spellings(kind)))
}

.bare_text <- function(x) .deferred(1L, "identity", list(x))

# R spells 15 digits. Numbers that agree in those get one id, so that ids can be compared.
.deferred_numbers <- function(x) {
  .on_demand(length(x), {
    digits <- signif(x, 15L)
    strings <- .deferred(length(x), "as.character", list(x), "numbers")
    .pick(is.na(x) & !is.nan(x), NA_character_, .take(strings, match(digits, digits)))
  })
}

.prefixed_later <- function(prefix, names) {
  kind <- if (.assumed(all(.spelling(names) == .spellings("intervals")) %in% TRUE)) "intervals" else "any"
  .deferred(length(names), "paste0", list(prefix, names), kind)
}

# as.numeric() and its kin.
.parsed <- function(name, x) {
  is_number <- .spelling(x) %in% .spellings("numbers")
  may_be_numbers <- .defers_strings() && name != "as.logical"
  numbers <- function() {
    # They follow the headers of the serialised call and of its first argument.
    at <- .or_missing(.pool()$starts[.or_missing(.batch(x) + 1L, is_number)] + 5L + .place_in_batch(x), is_number)
    get(name)(signif(.pool()$cells[at], 15L))
  }
  if (may_be_numbers && .assumed(all(is_number | is.na(x)))) return(numbers())
  set <- .enumerated_strings(if (may_be_numbers) .pick(is_number, NA_character_, x) else x)
  table <- .in_r("parse_strings", name, set$values)
  if (any(.take(table$warns, set$at))) warning("NAs introduced by coercion")
  if (may_be_numbers) .pick(is_number, numbers(), .take(table$values, set$at)) else .take(table$values, set$at)
}

# Numbers in the order that R gives the strings: the user's locale's, or with the `method` "radix" that of C.
.collated <- function(x, method = "auto") {
  set <- .enumerated_strings(x)
  .take(.in_r("sorted_values", set$values, method, .otherwise = "`method` must be known")$codes, set$at)
}

.compare_strings <- function(compare, a, b) {
  places <- .collated(c(.bare(a), .bare(b)))
  compare(.with_items(a, .take(places, seq_along(a))), .with_items(b, .take(places, length(a) + seq_along(b))))
}
