order <- function(x, ..., na.last = TRUE, decreasing = FALSE) {
  if (length(list(...)) > 0L) .refuse("order() takes one vector on the device")
  if (!isTRUE(na.last)) .refuse("order() puts NA last on the device")
  .order(if (decreasing) -as.double(x) else x)
}

sort <- function(x, decreasing = FALSE) {
  if (!.likely(!anyNA(x))) x <- x[!is.na(x)]
  .take(x, order(x, decreasing = decreasing))
}

rank <- function(x, na.last = TRUE, ties.method = "average") {
  if (!isTRUE(na.last)) .refuse("rank() puts NA last on the device")
  values <- as.vector(x)
  ranks <- sapply(seq_along(values), function(i) {
    if (is.na(values[[i]])) return(sum(!is.na(values) | seq_along(values) <= i))
    below <- sum(values < values[[i]], na.rm = TRUE)
    switch(ties.method,
      average = below + (sum(values == values[[i]], na.rm = TRUE) + 1) / 2,
      min = below + 1L,
      max = below + sum(values == values[[i]], na.rm = TRUE),
      first = below + sum(values == values[[i]] & seq_along(values) <= i, na.rm = TRUE),
      .refuse("rank() breaks ties by \"average\", \"min\", \"max\" or \"first\" on the device")
    )
  })
  setNames(if (ties.method == "average") as.double(ranks) else ranks, names(x))
}

rev <- function(x) .take(x, length(x) + 1L - seq_along(x))

head <- function(x, n = 6L) {
  if (is.matrix(x)) .refuse("head() takes only vectors on the device; use x[seq_len(n), ]")
  .take(x, seq_len(if (.likely(n >= 0)) min(n, length(x)) else max(length(x) + n, 0L)))
}

tail <- function(x, n = 6L) {
  if (is.matrix(x)) .refuse("tail() takes only vectors on the device")
  kept <- as.integer(if (.likely(n >= 0)) min(n, length(x)) else max(length(x) + n, 0L))
  .take(x, length(x) - kept + seq_len(kept))
}
