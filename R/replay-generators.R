# The random functions of a replay. They are the prelude's own definitions, run by R over these stand-ins for the
# compiler's primitives, so that they use their draws just as the device does.

prelude_generators <- c(
  "sample.int", "rmultinom", "rWishart", "max.col", "MASS::mvrnorm", "mvtnorm::rmvnorm",
  paste0("r", c(
    "beta", "binom", "cauchy", "chisq", "exp", "f", "gamma", "geom", "hyper", "lnorm", "logis", "nbinom", "norm",
    "pois", "signrank", "t", "unif", "weibull", "wilcox"
  ))
)

# These draw through the functions above, in the order that our own versions do. So R's code for them can run.
drawing_functions <- c(
  "sample", "rank", "arima.sim", "kmeans", "simulate", "binomial", "poisson", "lme4::.simulateFun",
  paste0("boot::", c("boot", "boot.ci", "boot.array", "empinf")),
  paste0("dplyr::", c("slice_sample", "sample_n", "sample_frac"))
)

# A table from R's functions to those that take their places, or to TRUE for the `drawing_functions`.
replayed_generators <- function(next_place) {
  library <- list2env(replay_primitives(next_place), parent = asNamespace("stats"))
  for (name in c(prelude_generators, setdiff(grep("^\\.", names(prelude()), value = TRUE), names(library)))) {
    local({
      own <- name
      delayedAssign(own, `environment<-`(prelude()[[own]], library), assign.env = library)
    })
  }
  replacements <- utils::hashtab("address")
  for (name in c(prelude_generators, drawing_functions)) {
    if (!grepl("::", name) || isNamespaceLoaded(sub("::.*", "", name))) {
      replacements[[function_named(name)]] <- if (name %in% drawing_functions) TRUE else library[[name]]
    }
  }
  # The log has the streams that it starts.
  replacements[[set.seed]] <- function(seed, ...) {
    force(seed)
    invisible()
  }
  replacements
}

replay_primitives <- function(next_place) {
  draw <- function(.name, .n, ...) {
    if (length(.n) == 1 && !isTRUE(.n >= 0)) stop("invalid arguments")
    parameters <- lapply(list(...), function(x) rep_len(as.double(x), if (length(.n) == 1) .n else length(.n)))
    values <- .Call(C_draw_values, .name, next_place(.name), parameters)
    if (anyNA(values)) warning(simpleWarning("NAs produced", sys.call(-1)))
    values
  }
  sampler <- function(replaces) {
    function(n, size) {
      if (length(n) != 1 || !isTRUE(n >= 0)) stop("invalid first argument")
      if (length(size) != 1 || !isTRUE(size >= 0)) stop("invalid 'size' argument")
      if (n < 1 && size >= 1) stop("invalid first argument")
      if (!replaces && floor(size) > n) stop("cannot take a sample larger than the population when 'replace = FALSE'")
      .Call(C_draw_indices, next_place("sample"), as.integer(n), as.integer(size), replaces) + 1L
    }
  }
  list(
    .draw = draw, .draw_paired = draw,
    .sample_with_replacement = sampler(TRUE), .sample_without_replacement = sampler(FALSE),
    .likely = identity, .known = function(x, what) x, .refuse = stop, .bare = as.vector, .take = `[`, .order = order,
    .pick = ifelse, .as_columns = matrix,
    .recycle = function(x, length, each = 1) rep_len(rep(x, each = each), length),
    .count_below = function(bounds, x, is_strict) findInterval(x, bounds, left.open = is_strict),
    .library = function(name, x) switch(name, nm_log = log(x)), .choice = function(x, ...) match.arg(x, c(...)),
    .cholesky = function(x) tryCatch(chol(x), error = function(error) x * NA),
    .first_zero_pivot = function(root, or_missing) as.integer(anyNA(root))
  )
}
