# Equal, or both NA, or both NaN.
.is_same <- function(a, b) {
  both_missing <- is.na(a) & is.na(b)
  if (!is.character(a)) both_missing <- both_missing & is.nan(a) == is.nan(b)
  (!is.na(a == b) & a == b) | both_missing
}

match <- function(x, table, nomatch = NA_integer_) {
  table <- as.vector(table)
  none <- 2147483647L
  first <- sapply(as.vector(x), function(value) min(.pick(.is_same(value, table), seq_along(table), none), none))
  as.integer(.pick(first == none, as.integer(nomatch), first))
}

`%in%` <- function(x, table) match(x, table, 0L) > 0L

duplicated <- function(x) {
  if (is.matrix(x)) .refuse("duplicated() and unique() take only vectors on the device")
  match(x, x) != seq_along(x)
}

unique <- function(x) as.vector(x)[!duplicated(x)]
setdiff <- function(x, y) unique(as.vector(x)[!x %in% y])

tabulate <- function(bin, nbins = max(1L, bin, na.rm = TRUE)) {
  counts <- integer(nbins)
  for (b in as.integer(bin)) if (!is.na(b) && b >= 1L && b <= length(counts)) counts[b] <- counts[b] + 1L
  counts
}
