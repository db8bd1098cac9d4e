# The caller's variables, while a loop runs and after it.

# A variable whose value is computed when it is first read.
assign_lazily <- function(name, compute, env) {
  force(compute)
  delayedAssign(name, assign.env = env, {
    signalCondition(structure(list(name = name, compute = compute), class = c("clstats_lazy", "condition")))
    compute()
  })
}

# A list of the variable's `value`, or of how to `compute` it if that has not been done, or of nothing if there is none.
peek_at <- function(name, env, inherits = FALSE) {
  while (!exists(name, env, inherits = FALSE)) {
    if (!inherits || identical(env, emptyenv())) return(list())
    env <- parent.env(env)
  }
  if (bindingIsActive(name, env)) return(list(active = activeBindingFunction(name, env)))
  put_off <- function(lazy) if (identical(lazy$name, name)) invokeRestart("clstats_put_off", lazy$compute)
  withRestarts(
    withCallingHandlers(clstats_lazy = put_off, {
      found <- binding_in(env, name)
      if (length(found) > 0) list(value = found[[1]]) else found
    }),
    clstats_put_off = function(compute) {
      # R would warn of the promise that was broken off.
      assign_lazily(name, compute, env)
      list(compute = compute)
    }
  )
}

# Gives a function that puts them back.
save_variables <- function(names, env) {
  saved <- lapply(stats::setNames(nm = names), peek_at, env)
  structure(saved = saved, function() {
    suspendInterrupts(for (name in names) {
      if (exists(name, env, inherits = FALSE)) rm(list = name, envir = env)
      was <- saved[[name]]
      if ("value" %in% names(was)) assign(name, was$value, env)
      if (!is.null(was$compute)) assign_lazily(name, was$compute, env)
      if (!is.null(was$active)) makeActiveBinding(name, was$active, env)
    })
  })
}

# If `expr` does not come to its end, the variables are as they were.
all_or_nothing <- function(names, env, expr) {
  undo <- save_variables(names, env)
  on.exit(undo())
  value <- expr
  on.exit()
  value
}

# While `expr` runs, the compiler refuses any code that reads these variables from `env`, by whatever way it comes to
# them. That is the proof that no iteration takes a value from another. See Session::get() in src/r/session.cpp.
hiding_variables <- function(names, env, expr) {
  undo <- save_variables(names, env)
  on.exit(undo())
  for (name in names) {
    was <- attr(undo, "saved")[[name]]
    if (exists(name, env, inherits = FALSE)) rm(list = name, envir = env)
    classes <- c(if (!is.function(was$value)) "loop_data", "loop_variable")
    makeActiveBinding(name, structure(function(value) read_unknown(), class = classes), env)
  }
  expr
}

# R would fail at the first write, and not after the run.
check_writable <- function(names, env, call) {
  for (name in names) {
    is_there <- exists(name, env, inherits = FALSE)
    problem <- if (!is_there && environmentIsLocked(env)) {
      "cannot add binding of '%s' to the environment"
    } else if (is_there && bindingIsLocked(name, env)) {
      "cannot change value of locked binding for '%s'"
    } else if (is_there && bindingIsActive(name, env)) {
      "`%s` is an active binding, which the loop cannot assign to on the device. Use a plain variable."
    }
    if (!is.null(problem)) stop(simpleError(sprintf(problem, name), call))
  }
}

# The variables of iteration `k`, from a replay of it. What they hold of its frame then leads to the caller's.
iteration_variables <- function(last, k) {
  fun <- last$task$FUN
  body(fun) <- call("{", body(fun), quote(base::environment()))
  frame <- replay(last, as.integer(k), fun)
  values <- as.list(frame, all.names = TRUE)
  rm(list = names(frame), envir = frame)
  values
}

replay_iteration <- function(last, k) {
  loop <- last$task$loop
  values <- iteration_variables(last, k)
  stored <- list()
  for (site in loop$sites) {
    is_reached <- is.null(site$flag) || isTRUE(values[[site$flag]])
    if (is_reached && all(site$operands %in% names(values))) {
      stored[deparse1(site$target)] <- list(eval(site$value, values))
    }
  }
  c(values[intersect(c(last$task$indices, loop$temporaries), names(values))], stored)
}

# `iterations` gives the last that set each, by name.
assign_temporaries <- function(iterations, last, env) {
  frames <- list()
  lapply(names(iterations), function(name) {
    k <- as.character(iterations[[name]])
    assign_lazily(name, env = env, function() {
      if (is.null(frames[[k]])) {
        utils::capture.output(frames[[k]] <<- suppressMessages(withCallingHandlers(
          iteration_variables(last, iterations[[name]]),
          warning = function(warning) if (!inherits(warning, "clstats_other_draws")) invokeRestart("muffleWarning")
        )))
      }
      frames[[k]][[name]]
    })
  })
}
