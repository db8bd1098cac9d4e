sample <- function(x, size, replace = FALSE, prob = NULL) {
  if (!.likely(length(x) != 1L) && is.numeric(x) && is.finite(x) && x >= 1) {
    return(sample.int(x, if (missing(size)) x else size, replace, prob))
  }
  .items(x, sample.int(length(x), if (missing(size)) length(x) else size, replace, prob))
}

sample.int <- function(n, size = n, replace = FALSE, prob = NULL) {
  if (is.null(prob)) {
    return(if (replace) .sample_with_replacement(n, size) else .sample_without_replacement(n, size))
  }
  prob <- .numbers(prob)
  if (length(prob) != n) stop("incorrect number of probabilities")
  if (!all(is.finite(prob))) stop("NA in probability vector")
  if (any(prob < 0)) stop("negative probability")
  if (!replace && size > n) stop("cannot take a sample larger than the population when 'replace = FALSE'")
  if (sum(prob > 0) < (if (replace) 1L else max(size, 1L))) stop("too few positive probabilities")
  prob <- prob / max(prob)
  if (replace) {
    bounds <- cumsum(prob)
    return(.count_below(bounds, runif(size, 0, bounds[[length(bounds)]]), FALSE) + 1L)
  }
  # Independent exponential clocks ring in the order of successive draws (Efraimidis and Spirakis, 2006). The factor
  # keeps the slowest in range.
  .take(.order(-.library("nm_log", runif(length(prob))) / (prob * 2^900)), seq_len(size))
}
