# merge(), with its rows in R's order.

merge <- function(x, y, by, by.x = by, by.y = by, all = FALSE, all.x = all, all.y = all, sort = TRUE,
                  suffixes = c(".x", ".y")) {
  x <- as.data.frame(x)
  y <- as.data.frame(y)
  if (missing(by)) by <- .in_r("intersect", names(x), names(y))
  plan <- .in_r_if_known("plan_merge", names(x), names(y), by.x, by.y, suffixes)
  if (is.null(plan)) .refuse("`by` must be columns that are known before the run")
  keys_x <- .columns(x)[plan$keys_x]
  keys_y <- .columns(y)[plan$keys_y]
  if (length(keys_x) == 0L) {
    rows_x <- .recycle(seq_len(nrow(x)), nrow(x) * nrow(y))
    rows_y <- .recycle(seq_len(nrow(y)), nrow(x) * nrow(y), nrow(x))
    keys <- list()
  } else {
    both <- Map(function(a, b) .combined(.texts(a), .texts(b), FALSE), unname(keys_x), unname(keys_y))
    pairs <- .merged_pairs(.joint_ranks(lapply(both, .key_ranks, "factor")), nrow(x), all.x, all.y)
    is_outer <- .known(all.x || all.y, "`all`")
    source <- .pick(is.na(pairs$x), nrow(x) + pairs$y, pairs$x)
    keys <- Map(function(a, b) {
      if (!.known(all.y)) {
        .take(a, source)
      } else {
        .take(.combined(a, b[.only_at(pairs$y, is.na(pairs$x), b)], FALSE), source)
      }
    }, unname(keys_x), unname(keys_y))
    at <- if (.known(sort)) .merged_order(keys, lapply(both, .take, source), is_outer) else seq_along(source)
    keys <- lapply(keys, .take, at)
    rows_x <- .take(pairs$x, at)
    rows_y <- .take(pairs$y, at)
  }
  rest <- function(frame, j, rows) .map_fields(.columns(frame)[j], function(column) .at_rows(column, rows))
  columns <- c(keys, rest(x, plan$rest_x, rows_x), rest(y, plan$rest_y, rows_y))
  .frame(setNames(columns, plan$names), length(rows_x), NULL)
}

# Only the keys that y alone has can add levels.
.only_at <- function(rows, is_alone, key) {
  if (is.factor(key)) seq_along(key) else .or_missing(seq_along(key), seq_along(key) %in% rows[is_alone])
}

# R sorts an inner join by the text of a factor, and of several keys.
.merged_order <- function(keys, values, is_outer) {
  if (is_outer || length(keys) == 1L) return(do.call(order, if (is_outer) keys else values))
  .order(.collated(do.call(paste, c(values, sep = "\r"))))
}

# The rows of `x` and `y` that go together, in R's order. `ranks` are those of the keys of x and then those of y.
.merged_pairs <- function(ranks, height_x, all_x, all_y) {
  codes_x <- .take(ranks$codes, seq_len(height_x))
  codes_y <- .take(ranks$codes, height_x + seq_len(length(ranks$codes) - height_x))
  # Keys count in the order in which x has them, and those without a partner come first, as 0.
  first <- integer(ranks$size)
  for (row in rev(seq_len(height_x))) first[[codes_x[[row]]]] <- row
  first_x <- .take(first * (tabulate(codes_y, ranks$size) > 0L), codes_x)
  first_y <- .take(first, codes_y)
  sorted_x <- .shell_order(first_x)
  sorted_y <- .shell_order(first_y)
  alone_x <- .take(sorted_x, seq_len(sum(first_x == 0L)))
  alone_y <- .take(sorted_y, seq_len(sum(first_y == 0L)))
  partnered <- .take(sorted_x, length(alone_x) + seq_len(height_x - length(alone_x)))
  sizes <- tabulate(first_y, height_x)
  counts <- .take(sizes, .take(first_x, partnered))
  starts <- .take(cumsum(sizes) - sizes, .take(first_x, partnered)) + length(alone_y)
  if (!all_x) alone_x <- integer()
  if (!all_y) alone_y <- integer()
  list(
    x = c(.each_repeated(partnered, counts), alone_x, .recycle(NA, length(alone_y))),
    y = c(.take(sorted_y, sequence(counts, starts + 1L)), .recycle(NA, length(alone_x)), alone_y)
  )
}

# The order that Shell's sort leaves with Knuth's gaps. It is not stable, and merge() shows how it leaves ties.
.shell_order <- function(keys) {
  at <- seq_along(keys)
  gap <- 1L
  while (gap <= length(keys) %/% 9L) gap <- 3L * gap + 1L
  while (gap > 0L) {
    for (i in gap + seq_len(max(length(keys) - gap, 0L))) {
      moving <- at[[i]]
      j <- i
      while (j > gap && keys[[at[[j - gap]]]] > keys[[moving]]) {
        at[[j]] <- at[[j - gap]]
        j <- j - gap
      }
      at[[j]] <- moving
    }
    gap <- gap %/% 3L
  }
  at
}
