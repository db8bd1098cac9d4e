# foreach's loops. Its own iterators and accumulators serve them all, but take about 0.1 ms for each element. So a plain
# loop over vectors does without.

run_foreach <- function(call, env, how) {
  loop <- eval(call[[2]], env)
  body <- call[[3]]
  if (!inherits(loop, "foreach")) stop(simpleError("obj must be a foreach object", how$call))
  settings <- outermost_loop(loop)
  for (package in settings$packages) library(package, character.only = TRUE)
  if (settings$errorHandling != "stop") body <- bquote(tryCatch(.(body), error = function(error) error))

  is_plain <- is.null(loop$e1) && settings$errorHandling == "stop"
  given <- if (is_plain) lapply(as.list(loop$args), eval, loop$evalenv)
  if (is_plain && all(vapply(given, function(x) is.vector(x) || is.factor(x), NA)) && min(lengths(given)) > 0) {
    count <- min(lengths(given))
    mapped <- lapply(given, function(x) if (length(x) == count) x else x[seq_len(count)])
    return(combine_results(foreach_results(mapped, count, body, call, env, how), loop$combineInfo, loop$evalenv))
  }

  if (is_plain) loop$args <- lapply(given, enquote)
  iterator <- iterators::iter(loop)
  accumulate <- foreach::makeAccum(iterator)
  rows <- as.list(iterator)
  if (length(rows) > 0) {
    mapped <- lapply(stats::setNames(nm = names(rows[[1]])), function(name) lapply(rows, `[[`, name))
    accumulate(foreach_results(mapped, length(rows), body, call, env, how), seq_along(rows))
  }
  foreach::getResult(iterator)
}

outermost_loop <- function(loop) if (is.null(loop$e1)) loop else outermost_loop(loop$e1)

foreach_results <- function(mapped, count, body, call, env, how) {
  mapped <- mapped[nzchar(as.character(names(mapped)))]
  if (length(mapped) == 0) mapped <- list(.k = seq_len(count))
  fun <- as.function(c(lapply(mapped, function(x) substitute()), body), env)
  # The body of %do% runs in the caller's frame, where one iteration could leave something for the next.
  writes <- if (called_name(call) == "%do%") first_writes(find_writes(body, env))
  task <- new_task(mapped, fun, list(), env)
  task$writes <- writes
  in_r <- function() {
    frame <- if (is.null(writes)) new.env(parent = env) else env
    .mapply(function(...) eval(body, list2env(list(...), frame)), mapped, NULL)
  }
  run <- function(how) run_task(task, how, in_r, listed_results)
  if (length(writes) == 0 || runs_on_host(how)) return(run(how))
  fall_back_in_order(how, function() timed_in_r(in_r()), function(how) hiding_variables(names(writes), env, run(how)))
}

# As foreach's manual says: `.combine` takes the value so far and up to `.maxcombine` less one results.
combine_results <- function(results, how, env) {
  if (identical(how$fun, foreach::foreach(1)$combineInfo$fun, ignore.environment = TRUE)) {
    value <- results
  } else {
    names(results) <- paste0("result.", seq_along(results))
    scope <- list2env(c(results, list(fun = how$fun)))
    waiting <- lapply(names(results), as.name)
    if (how$has.init) scope$accum <- eval(how$init, env)
    batches <- split(waiting, (seq_along(waiting) - 1 - !how$has.init) %/% (how$max.combine - 1))
    if (!how$has.init) batches <- c(list(do.call(c, unname(utils::head(batches, 2)))), batches[-(1:2)])
    for (batch in batches) {
      arguments <- c(if (exists("accum", scope, inherits = FALSE)) quote(accum), batch)
      scope$accum <- eval(if (length(arguments) == 1) arguments[[1]] else as.call(c(quote(fun), arguments)), scope)
    }
    value <- scope$accum
  }
  if (is.null(how$final)) value else how$final(value)
}
