# The loops that are calls of functions. Each runner takes the user's `call`, its `env`, and what run_options() gave.

# Evaluates a call with another function in its place.
call_instead <- function(fun, call, env) {
  call[[1]] <- fun
  eval(call, env)
}

# The future packages take a seed of their own, and leave the session's alone.
with_own_seed <- function(seed, expr) {
  if (!is.numeric(seed)) return(expr)
  keeping_random_state({
    set.seed(seed[[length(seed)]])
    expr
  })
}

run_apply_form <- function(call, env, how) {
  name <- called_name(call)
  if (startsWith(name, "par")) {
    call <- match.call(function(cl, X, FUN, ..., fun, chunk.size) NULL, call, envir = env) # nolint: object_name_linter.
    names(call)[names(call) == "fun"] <- "FUN"
  }
  seed <- eval(call[["future.seed"]], env)
  settings <- if (grepl("^(future_|mc|pb|par)", name)) {
    grep(paste0("^(future|mc)\\.|^(affinity.list|chunk.size)$", if (startsWith(name, "p")) "|^cl$"), names(call))
  }
  if (length(settings) > 0) call <- call[-settings]
  own <- sub("^(future_|pbmc|mc|pb|par)", "", name)
  if (own == "Map") {
    if (!is.null(names(call))) names(call)[names(call) == "f"] <- "FUN"
    call$SIMPLIFY <- FALSE
  }
  call[[1]] <- call("::", quote(clstats), as.name(paste0("cl_", if (own == "Map") "mapply" else tolower(own))))
  options <- how[c("device", "distribute", "on_error", "fallback")]
  call[paste0(".", names(options))] <- options
  as_users <- function(condition) `[[<-`(condition, "call", how$call)
  is_ours <- function(condition) identical(without_source(conditionCall(condition)), without_source(call))
  withCallingHandlers(
    with_own_seed(seed, eval(call, env)),
    error = function(error) if (is_ours(error)) stop(as_users(error)),
    warning = function(warning) {
      if (!is_ours(warning)) return()
      warning(as_users(warning))
      invokeRestart("muffleWarning")
    }
  )
}

results_on_device <- function(mapped, fun, arguments, how, env) {
  task <- new_task(mapped, fun, arguments, env)
  run_task(task, how, function() .mapply(fun, mapped, arguments), listed_results)
}

# R's own function goes through the groups twice: to note them, and then to put their results together.
run_by_group <- function(call, env, how) {
  original <- get(sub("^(future_|pb)", "", called_name(call)), baseenv())
  call <- match.call(original, call, envir = env)
  call <- call[!grepl("^future\\.|^cl$", names(call))]
  given <- lapply(as.list(call)[-1], eval, env)
  # by() names a lone factor after its code.
  if (identical(original, by) && !is.list(given$INDICES)) {
    given$INDICES <- stats::setNames(list(given$INDICES), deparse(call$INDICES)[1])
  }
  with_function <- function(fun) do.call(original, replace(given, "FUN", list(fun)), quote = TRUE)
  if (is.null(given$FUN)) return(with_function(NULL))
  groups <- list()
  arguments <- list()
  with_function(function(group, ...) {
    groups[[length(groups) + 1]] <<- group
    arguments <<- list(...)
    NA
  })
  fun <- if (is.function(given$FUN)) given$FUN else get(given$FUN, env, mode = "function")
  results <- results_on_device(list(groups), fun, arguments, how, env)
  k <- 0
  value <- with_function(function(...) results[[k <<- k + 1]])
  if (inherits(value, "by")) attr(value, "call") <- `[[<-`(call, 1, attr(value, "call")[[1]])
  value
}

run_purrr_form <- function(call, env, how) {
  name <- sub("^future_", "", called_name(call))
  family <- sub("_.*", "", name)
  ending <- substring(name, nchar(family) + 2)
  take <- function(inputs, f, arguments) {
    own <- c(".progress", ".options", ".env_globals", switch(ending, df = , dfr = ".id", vec = ".ptype"))
    is_own <- seq_along(arguments) %in% which(names(arguments) %in% own)
    finish <- function(values) {
      finisher <- getExportedValue("purrr", sub("^[a-z2]+", "map", name))
      do.call(finisher, c(list(values, identity), arguments[intersect(names(arguments), c(".id", ".ptype"))]))
    }
    with_own_seed(arguments$.options$seed, map_on_device(inputs, f, arguments[!is_own], ending, finish, how, env))
  }
  call_instead(call = call, env = env, switch(family,
    map = function(.x, .f, ...) take(list(.x), .f, list(...)),
    map2 = function(.x, .y, .f, ...) take(list(.x, .y), .f, list(...)),
    imap = function(.x, .f, ...) take(list(.x, if (is.null(names(.x))) seq_along(.x) else names(.x)), .f, list(...)),
    pmap = function(.l, .f, ...) take(as.list(.l), .f, list(...))
  ))
}

# Those of the function that purrr makes of a formula.
formula_formals <- alist(... = , .x = ..1, .y = ..2, . = ..1)

map_on_device <- function(inputs, f, arguments, ending, finish, how, env) {
  in_r <- function() finish(do.call(purrr::pmap, c(list(inputs, f), arguments), quote = TRUE))
  sizes <- lengths(inputs)
  count <- max(sizes, 0)
  # Picking out fields is no work, and purrr has its own errors for sizes that do not fit.
  is_work <- (is.function(f) || inherits(f, "formula")) && min(sizes, count) > 0 && all(sizes %in% c(1, count))
  if (!is_work) return(in_r())
  if (!is.function(f)) f <- as.function(c(formula_formals, f[[2]]), environment(f))
  labels <- if (!is.null(names(inputs[[1]]))) rep_len(names(inputs[[1]]), count)
  mapped <- lapply(inputs, function(x) if (length(x) == count) x else x[rep(1L, count)])
  type <- c(dbl = "double", int = "integer", lgl = "logical", chr = "character")[ending]
  task <- new_task(mapped, f, arguments, env, simplify = if (is.na(type)) FALSE else "array", labelled = TRUE)
  run_task(task, how, in_r, function(outcome) {
    values <- outcome$side_by_side
    if (typeof(values) %in% type && !is.matrix(values)) return(with_labels(values, labels))
    values <- listed_results(outcome)
    if (startsWith(ending, "df")) values[cl_last_run()$errors$element] <- list(data.frame(row.names = 1))
    values <- with_labels(values, labels)
    if (nzchar(ending)) finish(values) else values
  })
}

# boot() itself draws the resamples, so that boot.ci() and boot.array() find the same again from its `seed`.
run_boot <- function(call, env, how) {
  call <- match.call(boot::boot, call, envir = env)
  given <- lapply(as.list(call)[-1], eval, env)
  given[c("parallel", "ncpus", "cl")] <- NULL
  if (any(given[["m"]] > 0)) {
    stop(refusal_condition(list(list(code = call, reason = "boot() takes no `m` on the device")), how$call))
  }
  statistic <- given$statistic
  is_parametric <- identical(given$sim, "parametric")
  resamples <- vector("list", sum(given$R))
  arguments <- list()
  observed <- NULL
  count <- -1
  note <- function(data, ...) {
    if ((count <<- count + 1) == 0) {
      arguments <<- if (is_parametric) list(...) else list(...)[-1]
      observed <<- if (!isTRUE(the$is_checking)) statistic(data, ...) else 0
    } else if (!is_parametric) {
      resamples[[count]] <<- ..1
    }
    observed
  }
  in_place <- c(list(statistic = note), if (is_parametric) list(ran.gen = function(data, mle) data))
  result <- do.call(boot::boot, replace(given, names(in_place), in_place), quote = TRUE)

  data <- given$data
  generate <- if (is.null(given$ran.gen)) function(data, mle) data else given$ran.gen
  mle <- given$mle
  fun <- if (is_parametric) {
    function(.r, ...) statistic(generate(data, mle), ...)
  } else {
    function(.i, ...) statistic(data, .i, ...)
  }
  task <- new_task(list(if (is_parametric) seq_along(resamples) else resamples), fun, arguments, env, simplify = TRUE)
  task$template <- observed
  values <- run_task(task, how, function() .mapply(fun, task$mapped, arguments), function(outcome) {
    if (is.null(outcome$listed)) outcome$side_by_side else outcome$listed
  })
  result$t <- if (is.list(values)) result$t else matrix(values[0][NA], nrow(result$t), ncol(result$t))
  if (is.list(values)) {
    for (r in seq_along(values)) result$t[r, ] <- values[[r]]
  } else {
    result$t[] <- t(values)
  }
  result[c("statistic", if (is_parametric) "ran.gen", "call")] <- c(statistic, if (is_parametric) generate, list(call))
  result
}
