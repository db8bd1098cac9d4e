# Runs a task's elements one by one in base R: where there is no device, and with `.fallback = TRUE`.

call_element <- function(task, k, fun = if (is.null(task$FUN_in_r)) task$FUN else task$FUN_in_r) {
  do.call(function(...) fun(...), c(lapply(task$mapped, `[[`, k), task$arguments), quote = TRUE)
}

# Gives an outcome as the device would. With a `stream`, each element takes the next of L'Ecuyer's streams after it.
run_in_r <- function(task, stream = NULL, elements = seq_along(task$mapped[[1]]), elements_before = 0L) {
  started <- proc.time()[["elapsed"]]
  failed <- list()
  listed <- lapply(elements, function(k) {
    if (!is.null(stream)) set_random_state(stream <<- parallel::nextRNGStream(stream))
    if (!task$keeps_going) return(list(call_element(task, k)))
    tryCatch(list(call_element(task, k)), error = function(error) {
      failed[[length(failed) + 1]] <<- list(element = elements_before + k, parts = list(conditionMessage(error)))
      list()
    })
  })
  seconds <- c(run = proc.time()[["elapsed"]] - started)
  list(listed = do.call(c, listed), failed = failed, device = "host", compiled = 0L, seconds = seconds)
}

stream_after <- function(stream, count) {
  for (k in seq_len(count)) stream <- parallel::nextRNGStream(stream)
  stream
}

fall_back <- function(task, refusal) {
  # On a worker, such an assignment would be lost.
  has_effects <- assigns_outside(refusal)
  workers <- if (has_effects || !isNamespaceLoaded("future")) 1 else worker_count(refusal$call)
  stretches <- split_evenly(length(task$mapped[[1]]), workers)
  tell_of_refusal(refusal, if (length(stretches) > 1) paste(" on", length(stretches), "workers"))

  seed <- sample.int(.Machine$integer.max, 1)
  stream <- keeping_random_state({
    set.seed(seed, kind = "L'Ecuyer-CMRG")
    random_state()
  })
  the$last_call <- list(task = task, stream = stream)
  if (length(stretches) == 1) return(keeping_random_state(run_in_r(task, stream)))

  mapped <- task$mapped
  task$mapped <- NULL
  shared <- pack_for_worker(task)
  futures <- lapply(stretches, function(stretch) {
    own <- pack_for_worker(lapply(mapped, function(x) x[stretch[1]:stretch[2]]))
    arguments <- list(shared, own, stream, stretch[1] - 1L)
    stream <<- stream_after(stream, diff(stretch) + 1)
    start_future(quote(do.call(asNamespace("clstats")$run_share_in_r, arguments)), list(arguments = arguments))
  })
  answers <- await_shares(futures, stretches)
  for (answer in answers) if (inherits(answer, "error")) stop(answer)
  list(listed = do.call(c, fields_of(answers, "listed")), failed = do.call(c, fields_of(answers, "failed")),
       device = "host", compiled = 0L, seconds = do.call(pmax, fields_of(answers, "seconds")))
}

run_share_in_r <- function(shared, own, stream, elements_before) {
  task <- c(unpack_on_worker(shared), list(mapped = unpack_on_worker(own)))
  keeping_random_state(run_in_r(task, stream, elements_before = elements_before))
}

assigns_outside <- function(refusal) {
  is_effect <- function(each) {
    !is.null(each$variable) || grepl("none can assign|an environment", paste(each$reason, each$cause))
  }
  any(vapply(refusal$refusals, is_effect, NA))
}

tell_of_refusal <- function(refusal, where = NULL) {
  reasons <- describe_refusals(refusal$refusals)
  others <- if (length(reasons) > 1) paste0(" `cl_check()` lists ", length(reasons) - 1, " more.")
  message("Running in base R", where, ", since clstats cannot compile ", reasons[1], ".", others)
}
