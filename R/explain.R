#' Show how a function would run
#'
#' Compiles a call of [cl_sapply()] as far as OpenCL C, and neither builds nor runs it. With no device, it shows what a
#' typical GPU would be given.
#'
#' @inheritParams cl_sapply
#' @return An object that prints the plan. It is a list of the `device`, the cost model's `estimate` in seconds, and the
#'   `stages`, in the order they run. Each stage has its `role`, its `ir`, its `schedule`, its `memory` plan and its
#'   OpenCL C `source`, as text.
#' @examples
#' cl_explain(1:1000, function(i, x) sum(abs(x - i)), x = rnorm(500))
#' @export
cl_explain <- function(X, FUN, ..., .device = NULL) { # nolint: object_name_linter.
  task <- new_task(list(X), match.fun(FUN), list(...), parent.frame(), simplify = TRUE)
  request <- device_request(.device)
  name <- device_name(request)
  outcome <- .Call(C_explain_task, task, if (name != "host") request)
  if (!is.null(outcome$refusal)) stop(refusal_condition(outcome$refusal, sys.call()))
  structure(list(device = if (name == "host") "a typical GPU" else name, stages = outcome$stages,
                 estimate = outcome$estimate),
            class = "clstats_explanation")
}

#' @export
format.clstats_explanation <- function(x, ...) {
  warn_of_others(...)
  titles <- c(schedule = "Schedule", ir = "IR", memory = "Memory plan", source = "OpenCL C")
  stages <- lapply(seq_along(x$stages), function(k) {
    texts <- trimws(unlist(x$stages[[k]][names(titles)]))
    c(paste0("\n== Stage ", k, ": ", x$stages[[k]]$role), paste0("\n-- ", titles, "\n", texts)[nzchar(texts)])
  })
  c(paste("Plan for", x$device), unlist(stages))
}

#' @export
print.clstats_explanation <- function(x, ...) {
  warn_of_others(...)
  writeLines(format(x))
  invisible(x)
}
