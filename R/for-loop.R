# Runs a `for` loop on the device.
#
#   for-loop.R       chooses which loops of a nest are the elements
#   for-roles.R      finds what each variable is to the loop
#   for-rewrite.R    makes the body a function of one iteration, which returns what it would have stored
#   for-commit.R     stores that, in R
#   for-variables.R  hides the variables from the compiler, and leaves them as R would

run_for_loop <- function(call, env, how) {
  call[[3]] <- enquote(eval(call[[3]], env))
  if (!isTRUE(the$is_checking)) the$last_call <- NULL
  changed <- names(find_writes(call, env))
  check_writable(intersect(changed, assigned_in(call, c("<-", "=", "for"))), env, how$call)
  nest <- grid_of(call, env, changed)
  in_r <- function() all_or_nothing(changed, env, run_nest_in_r(call, nest, env, how))
  if (nest$count == 0 || runs_on_host(how)) return(invisible(in_r()))

  whole <- function(how) run_nest(nest, env, how)
  inside <- function(how) all_or_nothing(changed, env, eval(with_inner_loops_redirected(call, nest, env, how), env))
  inner_count <- max(inner_counts(nest, env), 0)
  ways <- if (inner_count < 100) list(whole) else if (nest$count <= 64) list(inside, whole) else list(whole, inside)
  fall_back_in_order(how, in_r, function(how) {
    if (length(ways) == 1) return(whole(how))
    tryCatch(ways[[1]](how), clstats_unsupported = function(first) {
      tryCatch(ways[[2]](how), clstats_unsupported = function(second) stop(if (nest$count <= 64) second else first))
    })
  })
  invisible()
}

runs_on_host <- function(how) !isTRUE(the$is_checking) && !how$distribute && device_name(device_request(how$device)) == "host"

# Iterations are not known to be independent until they compile, so those of a refused loop run one after another.
fall_back_in_order <- function(how, in_r, on_device) {
  if (!how$fallback) return(on_device(how))
  how$fallback <- FALSE
  tryCatch(on_device(how), clstats_unsupported = function(refusal) {
    tell_of_refusal(refusal)
    in_r()
  })
}

items_of <- function(sequence) {
  if (is.factor(sequence)) as.character(sequence) else if (is.list(sequence)) unname(c(unclass(sequence))) else as.vector(unclass(sequence))
}

# Loops that hold only another loop make a grid, whose cells are the elements. Between them may be printing, and plain
# assignments, which each cell repeats. Gives the `indices` with a value for each cell, and the `body` of a cell.
grid_of <- function(loop, env, changed) {
  indices <- stats::setNames(list(items_of(eval(loop[[3]], env))), as.character(loop[[2]]))
  nest <- list(indices = indices, count = length(indices[[1]]), setup = list(), body = loop[[4]], depth = 1)
  while (nest$count > 0 && !is.null(deeper <- with_inner_loop(nest, env, changed))) nest <- deeper
  nest
}

with_inner_loop <- function(nest, env, changed) {
  statements <- statements_of(nest$body)
  is_loop <- vapply(statements, called_name, "") == "for"
  is_printing <- vapply(statements, function(code) calls_only(code, c(printing_functions, plain_functions, "if", "{", "sprintf")), NA)
  is_plain <- vapply(statements, function(code) called_name(code) %in% c("<-", "=") && is.symbol(code[[2]]) && calls_only(code[[3]], plain_functions), NA)
  if (sum(is_loop) != 1 || !all(is_loop | is_printing | (is_plain & cumsum(is_loop) == 0))) return(NULL)
  inner <- statements[[which(is_loop)]]
  index <- as.character(inner[[2]])
  setup <- c(nest$setup, statements[!is_loop])
  assignments <- Filter(function(code) nzchar(assigned_name(code)), setup)
  known <- names(nest$indices)
  for (code in c(assignments, list(call("<-", inner[[2]], inner[[3]])))) {
    if (!calls_only(code[[3]], plain_functions) || any(all.vars(code[[3]]) %in% setdiff(changed, known))) return(NULL)
    known <- c(known, assigned_name(code))
  }
  if (anyDuplicated(known) || any(setdiff(known, index) %in% assigned_in(inner[[4]])) || leaves_by(inner[[4]], "break")) return(NULL)

  sequence_at <- function(k) {
    scope <- list2env(lapply(nest$indices, `[[`, k), parent = env)
    items_of(eval(as.call(c(quote(`{`), assignments, inner[[3]])), scope))
  }
  is_rectangular <- !any(all.vars(inner[[3]]) %in% known)
  sequences <- if (is_rectangular) list(sequence_at(1)) else lapply(seq_len(nest$count), sequence_at)
  sizes <- rep_len(lengths(sequences), nest$count)
  if (sizes[nest$count] == 0 || length(unique(lapply(sequences[lengths(sequences) > 0], typeof))) > 1) return(NULL)
  if (sum(sizes + 0) > .Machine$integer.max) return(NULL)
  indices <- lapply(nest$indices, rep, sizes)
  indices[[index]] <- if (is_rectangular) rep(sequences[[1]], nest$count) else do.call(c, sequences[sizes > 0])
  list(indices = indices, count = sum(sizes), setup = setup, body = inner[[4]], depth = nest$depth + 1)
}

# About how many iterations each statement of the body has, with those of the loops inside it.
inner_counts <- function(nest, env) {
  counts_in <- function(statements, scope) {
    vapply(statements, function(code) {
      if (!called_name(code) %in% c("for", "<-", "=") || !is.symbol(code[[2]]) || !calls_only(code[[3]], plain_functions)) return(0)
      value <- tryCatch(suppressWarnings(eval(code[[3]], scope)), error = function(error) NULL)
      is_loop <- called_name(code) == "for"
      assign(as.character(code[[2]]), if (is_loop && length(value) > 0) value[[1]] else value, scope)
      if (is_loop) length(value) * max(counts_in(statements_of(code[[4]]), scope), 1) else 0
    }, 0)
  }
  if (!"for" %in% all.names(nest$body)) return(0)
  scope <- list2env(lapply(nest$indices, `[[`, 1), parent = env)
  counts_in(nest$setup, scope)
  counts_in(statements_of(nest$body), scope)
}

with_innermost_body <- function(loop, depth, body) {
  if (depth > 1) {
    statements <- statements_of(loop[[4]])
    k <- match("for", vapply(statements, called_name, ""))
    statements[[k]] <- with_innermost_body(statements[[k]], depth - 1, body)
    body <- as.call(c(quote(`{`), statements))
  }
  `[[<-`(loop, 4, body)
}

# A few long iterations, each of which summarises a loop of its own, leave a device idle. So R runs the outer loop.
with_inner_loops_redirected <- function(loop, nest, env, how) {
  statements <- statements_of(nest$body)
  is_long <- inner_counts(nest, env) >= 100
  statements[is_long] <- lapply(statements[is_long], redirect_loops, env, how)
  with_innermost_body(loop, nest$depth, as.call(c(quote(`{`), statements)))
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
  loop <- rewrite_loop(nest, env, how$call)
  task <- new_task(loop$mapped, loop$fun, list(), env)
  task[c("fields", "writes", "rewritten", "indices", "loop")] <-
    list(loop$fields, loop$writes, loop$rewritten, names(nest$indices), mget(c("sites", "temporaries"), loop))
  outcome <- hiding_variables(loop$hidden, env, run_task(task, how, function() NULL, identity))
  if (is.null(outcome)) stop(simpleError("neither the workers nor this process have a device. Leave out `.distribute`.", how$call))
  commit_loop(loop, outcome, the$last_call, env, how$call)
}
