#' Run one element in base R
#'
#' `cl_replay()` runs element `k` of the last call of [cl_loop()], [cl_sapply()] or their kin in base R, with the draws
#' that it had on the device. So [browser()], [debug()], [traceback()], printing and plots work on it.
#'
#' The function and the variables that it read are as they were at that call, and are kept until the next. R's own
#' generator is left as it is. If the element draws, the first replay builds a small kernel that finds where.
#'
#' A few of R's functions draw in compiled code, such as `chisq.test(simulate.p.value = TRUE)`. Those take R's own
#' draws, and a warning says so.
#'
#' @param k The element's index. Of nested `for` loops, it counts the iterations of the innermost body.
#' @param FUN A function to run in place of the call's, such as a copy that also plots. It gets the same draws from the
#'   same random calls.
#' @return The element's result. Of a `for` loop, it is a list of the iteration's variables, and of what it stored.
#' @examples
#' trial <- function(i) t.test(rnorm(5, 1))$p.value
#' p <- cl_sapply(1:100, trial)
#' c(min(p), cl_replay(which.min(p)))
#' @export
cl_replay <- function(k, FUN = NULL) { # nolint: object_name_linter.
  last <- the$last_call
  if (is.null(last)) stop("there is no call to replay. Run `cl_sapply()` or `cl_loop()` first.")
  count <- length(last$task$mapped[[1]])
  if (!is.numeric(k) || length(k) != 1 || !isTRUE(k >= 1 && k <= count && k == trunc(k))) {
    refuse_argument("k", paste("the index of one of the last call's", count, "elements"), k, sys.call())
  }
  if (!is.null(last$task$loop)) {
    if (!is.null(FUN)) stop("`FUN` cannot take the place of the body of a `for` loop. Leave it out.")
    return(replay_iteration(last, k))
  }
  replay(last, as.integer(k), if (!is.null(FUN)) match.fun(FUN))
}

# `last` is what run_task() keeps of a call.
replay <- function(last, k, fun = NULL) {
  task <- last$task
  if (!is.null(fun) && is.null(task$FUN_in_r)) task$FUN <- fun
  if (!is.null(fun) && !is.null(task$FUN_in_r)) task$arguments$.f <- fun
  if (is.null(last$request)) return(keeping_random_state(replay_from_r(task, k, last$state, last$stream)))

  draws <- tied_to_seed(draw_source(if (last$draws) logged_draws(last, k)))
  mirror <- mirror_scopes(last$variables, replayed_generators(draws$next_place))
  on.exit(mirror$release())
  task$mapped <- lapply(task$mapped, function(x) list(mirror$copy(x[[k]])))
  task[c("FUN", "arguments")] <- mirror$copy(task[c("FUN", "arguments")])
  keeping_random_state({
    draws$start()
    value <- call_element(task, 1)
    if (draws$has_strayed()) {
      text <- paste("the replay of element", k, "made other random calls than the device did, so some draws differ.")
      warning(warningCondition(text, class = "clstats_other_draws"))
    }
    value
  })
}

# Code that puts R's seed back, as boot.array() does, expects the same draws again. So each draw leaves R's generator in
# a state of its own, which leads to the next. Any other state shows that R's generator has been used.
tied_to_seed <- function(next_place) {
  force(next_place)
  steps <- utils::hashtab()
  has_strayed <- FALSE
  state <- function() utils::head(random_state(), 4)
  new_state <- function() {
    set.seed(utils::numhash(steps))
    steps[[state()]] <- list()
    utils::numhash(steps) - 1L
  }
  check <- function() has_strayed <<- has_strayed || is.null(steps[[state()]])
  list(start = new_state, has_strayed = check, next_place = function(generator) {
    before <- state()
    step <- steps[[before]]
    if (!identical(step$generator, generator)) {
      step <- list(generator = generator, place = next_place(generator))
      check()
      step$seed <- new_state()
      steps[[before]] <- step
    }
    set.seed(step$seed)
    step$place
  })
}

# Elements that shared R's own generator can only be replayed after those before them.
replay_from_r <- function(task, k, state, stream) {
  if (!is.null(stream)) {
    set_random_state(stream_after(stream, k))
  } else if (!identical(state, random_state())) {
    if (is.null(state)) stop("the last call ran in base R with no seed. Call `set.seed()` before it.", call. = FALSE)
    set_random_state(state)
    task$keeps_going <- TRUE
    silently(run_in_r(task, elements = seq_len(k - 1)))
  }
  call_element(task, k)
}

silently <- function(expr) {
  utils::capture.output(value <- suppressWarnings(suppressMessages(expr)))
  value
}

logged_draws <- function(last, k) {
  if (device_name(last$request) == "host") {
    stop("only a device can find the draws of element ", k, ", and this process has none.", call. = FALSE)
  }
  mirror <- mirror_scopes(last$variables)
  task <- last$task
  given <- c("FUN", "caller", "mapped", "arguments")
  task[given] <- mirror$copy(task[given])
  task$seed <- last$seed
  draws <- .Call(C_log_draws, task, k, last$request, progress_reporter(environment()))
  if (!is.null(draws$refusal)) stop(task_refusal(task, draws$refusal, NULL))
  draws
}

# A function that hands out the places of the logged draws. R may evaluate arguments in another order than the device
# did, so each of the user's calls has a queue of its own, and a draw goes to the innermost that is under way.
draw_source <- function(draws) {
  queues <- utils::hashtab()
  for (k in seq_along(draws$generators)) {
    key <- list(draws$generators[k], without_source(draws$calls[[k]]))
    if (is.null(queues[[key]])) queues[[key]] <- list2env(list(taken = 0L, positions = integer()))
    queue <- queues[[key]]
    queue$positions[length(queue$positions) + 1L] <- k
  }
  is_taken <- logical(length(draws$generators))
  position_for <- function(generator) {
    for (call in rev(sys.calls())) {
      queue <- queues[[list(generator, without_source(call))]]
      while (!is.null(queue) && queue$taken < length(queue$positions)) {
        queue$taken <- queue$taken + 1L
        position <- queue$positions[queue$taken]
        if (!is_taken[position]) return(position)
      }
    }
    match(TRUE, !is_taken & draws$generators == generator)
  }
  function(generator) {
    position <- position_for(generator)
    if (is.na(position)) return(.Call(C_random_place))
    is_taken[position] <<- TRUE
    draws$places[, position]
  }
}

# A call with a function in its place, as do.call() makes, is no code of the user's, and may be large.
without_source <- function(call) {
  if (!is.call(call) || !is.language(call[[1]])) return(NULL)
  attributes(call) <- NULL
  call
}
