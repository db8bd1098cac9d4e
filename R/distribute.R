# Splits a task over the workers of future's plan. Each gets one stretch of the elements, with the caller's seed and the
# number of elements before its own, which are all that its draws depend on.

# Gives the outcome as of one run, or NULL if neither the workers nor the caller have a device.
run_on_workers <- function(task, request, call) {
  stretches <- split_evenly(length(task$mapped[[1]]), worker_count(call))
  refused <- .Call(C_check_task, task)
  if (!is.null(refused)) return(refused)

  # Only the workers can tell whether the call draws, so the seed is given back if none did.
  before <- random_state()
  seed <- .Call(C_draw_seed)
  after <- random_state()
  shares <- list()
  on.exit(set_random_state(if (any(unlist(fields_of(shares, "drew")))) after else before))

  futures <- start_shares(task, stretches, seed, request, call)
  # All are awaited even after a failure, since an answer left unread could be taken for that of a later call.
  answers <- lapply(futures, function(future) tryCatch(future::value(future), error = identity))
  # In order, so that the first failure met is the lowest.
  for (k in seq_along(futures)) {
    if (inherits(answers[[k]], "error")) blaming_worker(stop(answers[[k]]), stretches[[k]], call)
    shares[[k]] <- answers[[k]]
    if (!is.null(shares[[k]]$refusal)) return(shares[[k]])
    if (!is.null(shares[[k]]$outcome$failure)) break
  }
  lacking <- which(lengths(fields_of(shares, "no_device")) > 0)
  if (length(lacking) == 0) return(join_shares(shares))
  if (length(lacking) == length(futures) && device_name(request) == "host") return(NULL)
  stop(worker_error(stretches[[lacking[1]]], call, paste(
    "has no device, and base R would give other draws.", shares[[lacking[1]]]$no_device,
    "\nGive `future::plan()` only workers that have a device, such as those of `future::multisession`."
  )))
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
  task$mapped <- NULL
  shared <- pack_for_worker(task)
  seats <- blaming_worker(seats_of(length(stretches)), range(stretches), call)
  Map(function(stretch, seat) {
    own <- pack_for_worker(lapply(mapped, function(x) x[stretch[1]:stretch[2]]))
    share <- list(seed = seed, elements_before = stretch[1] - 1L, whole_count = length(mapped[[1]]), seat = seat)
    arguments <- list(shared, own, share, request, getNamespaceVersion("clstats"))
    code <- quote(do.call(asNamespace("clstats")$run_share, arguments))
    blaming_worker(start_future(code, list(arguments = arguments)), stretch, call)
  }, stretches, seats)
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
  .Call(C_run_task, task, request, ignore_progress)
}

ignore_progress <- function(fraction) NULL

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

join_shares <- function(shares) {
  outcomes <- fields_of(shares, "outcome")
  all_of <- function(name) unlist(fields_of(outcomes, name))
  joined <- list(
    device = unlist(fields_of(shares, "device")), compiled = sum(all_of("compiled")), launches = all_of("launches"),
    longest_launch = all_of("longest_launch"), estimate = all_of("estimate"),
    schedule = unlist(unique(fields_of(outcomes, "schedule"))), seconds = do.call(pmax, fields_of(outcomes, "seconds")),
    device_bytes = all_of("device_bytes"), warnings = unique(all_of("warnings")),
    skipped = unique(all_of("skipped")), in_r = unique(all_of("in_r")), handles_errors = any(all_of("handles_errors")),
    failure = outcomes[[length(outcomes)]]$failure
  )
  if (is.null(joined$failure)) c(joined, join_results(outcomes)) else joined
}

join_results <- function(outcomes) {
  blocks <- fields_of(outcomes, "side_by_side")
  forms <- unique(lapply(blocks, function(block) list(typeof(block), nrow(block), rownames(block))))
  if (length(forms) == 1 && !is.null(blocks[[1]])) {
    return(list(side_by_side = do.call(if (is.matrix(blocks[[1]])) cbind else c, blocks)))
  }
  list(listed = do.call(c, lapply(outcomes, function(outcome) {
    block <- outcome$side_by_side
    if (is.null(block)) return(outcome$listed)
    if (is.matrix(block)) lapply(asplit(block, 2), c) else lapply(seq_along(block), function(k) block[k])
  })))
}
