# Splits a task over the workers of future's plan. Each gets one stretch of the elements, with the caller's seed and the
# number of elements before its own, which are all that its draws depend on.

# Gives the outcome as of one run, or NULL if neither the workers nor the caller have a device.
run_on_workers <- function(task, request, call) {
  stretches <- split_evenly(length(task$mapped[[1]]), worker_count(call))
  checked <- .Call(C_check_task, task)
  if (!is.null(checked$refusal)) return(checked)

  # Only the workers can tell whether the call draws, so the seed is given back if none did.
  before <- random_state()
  seed <- .Call(C_draw_seed)
  after <- random_state()
  shares <- list()
  on.exit(set_random_state(if (length(unlist(fields_of(shares, "seed"))) > 0) after else before))

  futures <- start_shares(task, stretches, seed, request, call)
  answers <- await_shares(futures, stretches)
  # In order, so that the first failure met is the lowest.
  for (k in seq_along(futures)) {
    if (inherits(answers[[k]], "error")) blaming_worker(stop(answers[[k]]), stretches[[k]], call)
    shares[[k]] <- answers[[k]]
    if (!is.null(shares[[k]]$refusal)) return(shares[[k]])
    if (!is.null(shares[[k]]$failure)) break
  }
  lacking <- which(lengths(fields_of(shares, "no_device")) > 0)
  if (length(lacking) == 0) return(c(join_shares(shares), checked))
  if (length(lacking) == length(futures) && device_name(request) == "host") return(NULL)
  stop(worker_error(stretches[[lacking[1]]], call, paste(
    "has no device, and base R would give other draws.", shares[[lacking[1]]]$no_device,
    "\nGive `future::plan()` only workers that have a device, such as those of `future::multisession`."
  )))
}

# All are awaited even after a failure, since an answer left unread could be taken for that of a later call.
await_shares <- function(futures, stretches) {
  report <- progress_reporter(environment())
  done <- numeric(length(futures))
  note <- function(progress) done[[progress$share]] <<- progress$done
  is_over <- function(future) tryCatch(future::resolved(future), error = function(error) TRUE)
  withCallingHandlers(clstats_progress = note, {
    pause <- 0.001
    while (!all(vapply(futures, is_over, NA))) {
      report(sum(done) / max(unlist(stretches)))
      Sys.sleep(pause)
      pause <- min(pause * 1.2, 0.2)
    }
    lapply(futures, function(future) tryCatch(future::value(future), error = identity))
  })
}

# future passes such a condition on while its worker is still busy.
send_progress <- function(share, done) {
  classes <- c("clstats_progress", "immediateCondition", "condition")
  signalCondition(structure(list(share = share, done = done), class = classes))
}

worker_count <- function(call) {
  if (!requireNamespace("future", quietly = TRUE)) {
    stop(simpleError("`.distribute = TRUE` needs the package future. Run `install.packages(\"future\")`.", call))
  }
  count <- future::nbrOfWorkers()
  if (!is.finite(count)) {
    stop(simpleError("`.distribute = TRUE` needs a finite number of `workers` in `future::plan()`.", call))
  }
  count
}

# The first and last index of each stretch. None is empty.
split_evenly <- function(count, workers) {
  workers <- min(workers, count)
  ends <- as.integer((0:workers * as.numeric(count)) %/% workers)
  Map(c, ends[-length(ends)] + 1L, ends[-1])
}

fields_of <- function(records, name) lapply(records, `[[`, name)

start_shares <- function(task, stretches, seed, request, call) {
  # Dimensions are kept, since results that are alike on one worker may be unlike those of another.
  if (isTRUE(task$simplify)) task$simplify <- "array"
  mapped <- task$mapped
  task[c("mapped", "rewritten")] <- NULL
  task$seed <- seed
  shared <- pack_for_worker(task)
  seats <- blaming_worker(seats_of(length(stretches)), range(stretches), call)
  Map(function(number, stretch, seat) {
    own <- pack_for_worker(lapply(mapped, function(x) x[stretch[1]:stretch[2]]))
    share <- list(number = number, elements_before = stretch[1] - 1L, whole_count = length(mapped[[1]]), seat = seat)
    arguments <- list(shared, own, share, request, getNamespaceVersion("clstats"))
    code <- quote(do.call(asNamespace("clstats")$run_share, arguments))
    blaming_worker(start_future(code, list(arguments = arguments)), stretch, call)
  }, seq_along(stretches), stretches, seats)
}

start_future <- function(code, globals = list()) {
  future::future(code, envir = baseenv(), substitute = FALSE, globals = globals)
}

# Numbers the workers of each machine from 0. A cluster hands futures to its idle nodes in order, so it can be asked.
seats_of <- function(count) {
  seats <- seq_len(count) - 1L
  if (!inherits(future::plan(), "cluster") || inherits(future::plan(), "multisession")) return(seats)
  asked <- lapply(seats, function(seat) start_future(quote(Sys.info()[["nodename"]])))
  stats::ave(seats, vapply(asked, future::value, ""), FUN = seq_along) - 1L
}

# What a worker runs.
run_share <- function(shared, own, share, request, version) {
  if (version != getNamespaceVersion("clstats")) {
    stop("it has clstats ", getNamespaceVersion("clstats"), ", but the caller has ", version)
  }
  request <- device_request(if (nzchar(request)) request)
  if (tolower(request) == "host") return(list(no_device = "It is set to use \"host\"."))
  if (is.null(.Call(C_choose_device, request))) return(list(no_device = .Call(C_why_no_better_device)))
  task <- c(unpack_on_worker(shared), list(mapped = unpack_on_worker(own), share = share))
  count <- length(task$mapped[[1]])
  report <- function(fraction) if (!is.na(fraction)) send_progress(share$number, fraction * count)
  .Call(C_run_task, task, request, report)
}

blaming_worker <- function(expr, stretch, call) {
  tryCatch(expr, error = function(error) {
    remedy <- if (inherits(error, "FutureError")) "\nIf it has died, call `future::plan()` again for new workers."
    stop(worker_error(stretch, call, paste0("failed, so there is no result: ", conditionMessage(error), remedy)))
  })
}

worker_error <- function(stretch, call, problem) {
  message <- paste("the worker for elements", stretch[1], "to", stretch[2], problem)
  new_error("clstats_worker_error", message, call, elements = stretch)
}

join_shares <- function(outcomes) {
  all_of <- function(name) unlist(fields_of(outcomes, name))
  texts <- as.character(all_of("warnings"))
  joined <- list(
    seed = all_of("seed")[1], draws = any(all_of("draws")), failed = do.call(c, fields_of(outcomes, "failed")),
    warning_counts = c(rowsum(as.integer(all_of("warning_counts")), texts, reorder = FALSE)),
    device = all_of("device"), compiled = sum(all_of("compiled")), launches = all_of("launches"),
    longest_launch = all_of("longest_launch"), estimate = all_of("estimate"),
    schedule = unlist(unique(fields_of(outcomes, "schedule"))), seconds = do.call(pmax, fields_of(outcomes, "seconds")),
    device_bytes = all_of("device_bytes"), warnings = unique(texts),
    skipped = unique(all_of("skipped")), in_r = unique(all_of("in_r")), handles_errors = any(all_of("handles_errors")),
    failure = outcomes[[length(outcomes)]]$failure
  )
  if (is.null(joined$failure)) c(joined, join_results(outcomes)) else joined
}

join_results <- function(outcomes) {
  fields <- fields_of(outcomes, "by_field")
  if (all(lengths(fields) > 0)) return(list(by_field = .mapply(function(...) join_results(list(...)), fields, NULL)))
  outcomes[lengths(fields) > 0] <- lapply(fields[lengths(fields) > 0], function(each) {
    list(listed = .mapply(list, lapply(each, listed_results), NULL))
  })
  blocks <- fields_of(outcomes, "side_by_side")
  forms <- unique(lapply(blocks, function(block) list(typeof(block), nrow(block), rownames(block))))
  if (length(forms) == 1 && !is.null(blocks[[1]])) {
    return(list(side_by_side = do.call(if (is.matrix(blocks[[1]])) cbind else c, blocks)))
  }
  list(listed = do.call(c, lapply(outcomes, listed_results)))
}
