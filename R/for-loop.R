# Runs a `for` loop on the device.
#
#   for-grid.R       finds which loops of a nest can be the elements
#   for-syntax.R     reads the body's assignments
#   for-roles.R      finds what each variable is to the loop
#   for-rewrite.R    makes the body a function of one iteration, with for-sites.R and for-scratch.R
#   for-commit.R     stores what the iterations return, with for-bulk.R
#   for-variables.R  hides the variables from the compiler, and leaves them as R would

# An inner loop is worth a call of its own from this many iterations, and an outer one leaves a device idle up to that.
long_inner_loop <- 100
short_outer_loop <- 64

run_for_loop <- function(call, env, how) {
  items <- eval(call[[3]], env)
  if (!isTRUE(the$is_checking)) the$last_call <- NULL
  call[3] <- list(NULL)
  changed <- names(find_writes(call, env))
  check_writable(intersect(changed, assigned_in(call, c("<-", "=", "for"))), env, how$call)
  call[[3]] <- enquote(items)
  nests <- nests_of(call, env, changed)
  nest <- nests[[1]]
  in_r <- function() all_or_nothing(changed, env, run_nest_in_r(call, nest, env, how))
  if (nest$count == 0 || runs_on_host(how)) return(invisible(in_r()))

  fall_back_in_order(how, in_r, function(how) {
    # A recurrence in an inner loop stays inside one element of a shallower nest.
    ways <- lapply(nests, function(nest) function() run_nest(nest, env, how))
    for (each in nests) {
      counts <- inner_counts(each, env)
      if (max(counts, 0) < max(long_inner_loop, each$count)) next
      inside <- inner_loops_on_device(call, each, counts >= long_inner_loop, changed, env, how)
      ways <- append(ways, inside, if (each$depth == nest$depth && each$count <= short_outer_loop) 0 else length(ways))
    }
    first_that_compiles(ways)
  })
  invisible()
}

# If none does, a dependence is the reason only where nothing else is.
first_that_compiles <- function(ways) {
  refusals <- list()
  for (way in ways) {
    refusal <- tryCatch(return(way()), clstats_unsupported = identity)
    refusals <- c(refusals, list(refusal))
  }
  stop(refusals[[which.min(vapply(refusals, assigns_outside, NA))]])
}

runs_on_host <- function(how) {
  !isTRUE(the$is_checking) && !how$distribute && device_name(device_request(how$device)) == "host"
}

# Iterations are not known to be independent until they compile, so those of a refused loop run one after another.
fall_back_in_order <- function(how, in_r, on_device) {
  if (!how$fallback) return(on_device(how))
  how$fallback <- FALSE
  tryCatch(on_device(how), clstats_unsupported = function(refusal) {
    tell_of_refusal(refusal)
    in_r()
  })
}

# A function that runs the nest in R, and each statement of its body that `is_long` on the device.
inner_loops_on_device <- function(loop, nest, is_long, changed, env, how) {
  statements <- statements_of(nest$body)
  statements[is_long] <- lapply(statements[is_long], redirect_loops, env, how)
  loop <- with_innermost_body(loop, nest$depth, block_of(statements))
  function() all_or_nothing(changed, env, eval(loop, env))
}

run_nest_in_r <- function(loop, nest, env, how) {
  if (how$on_error == "stop") return(timed_in_r(eval(loop, env)))
  writes <- find_writes(nest$body, env)
  blanks <- Filter(function(write) {
    kind_of_write(write) == "store" && !any(all.vars(write$code[[2]])[-1] %in% names(writes))
  }, unlist(unname(writes), recursive = FALSE))
  failed <- list()
  k <- 0L
  attempt <- function(body) {
    k <<- k + 1L
    tryCatch(body, error = function(error) {
      failed[[length(failed) + 1]] <<- list(element = k, parts = list(conditionMessage(error)))
      for (write in blanks) eval(call("<-", write$code[[2]], NA), env)
    })
  }
  timed_in_r(eval(with_innermost_body(loop, nest$depth, as.call(list(attempt, nest$body))), env))
  record_run("host", list(compiled = 0L, seconds = cl_last_run()$seconds, failed = failed))
  if (length(failed) > 0) warning(failures_warning(cl_last_run()$errors, k, how$call))
}

run_nest <- function(nest, env, how) {
  for (jump in c("break", "return")) {
    if (leaves_by(nest$body, jump)) {
      reason <- "it would end the loop, whose later iterations run at the same time; use `next`"
      stop(refusal_condition(list(list(code = call(jump), reason = reason)), how$call, dependence_remedy))
    }
  }
  loop <- rewrite_loop(nest, env)
  task <- new_task(loop$mapped, loop$fun, list(), env)
  task[c("fields", "writes", "rewritten")] <- mget(c("fields", "writes", "rewritten"), loop)
  task$indices <- names(nest$indices)
  task$loop <- mget(c("sites", "temporaries"), loop)
  outcome <- hiding_variables(loop$hidden, env, run_task(task, how, function() NULL, identity))
  if (is.null(outcome)) {
    stop(simpleError("neither the workers nor this process have a device. Leave out `.distribute`.", how$call))
  }
  commit_loop(loop, outcome, the$last_call, env, how$call)
}
