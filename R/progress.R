# A function that takes the fraction of a job that is done, or NA while it is being built. Its bar ends with the frame
# `owner`. A terminal shows every stage, and a script's log only an estimate.
progress_reporter <- function(owner) {
  bar <- NULL
  start <- NULL
  function(fraction) {
    now <- c(seconds = proc.time()[["elapsed"]], done = fraction)
    # The estimate leaves out the builds, and starts over when the job does.
    if (is.null(start) || !isTRUE(fraction >= start[["done"]])) start <<- now
    gained <- now - start
    has_estimate <- isTRUE(gained[["done"]] > 0)
    if (!has_estimate && !shows_every_stage()) return(invisible())

    done <- if (is.na(fraction)) 0 else min(floor(1000 * fraction), 999)
    status <- if (is.na(fraction)) "building" else "running"
    if (has_estimate) status <- time_left(gained[["seconds"]] * (1 - fraction) / gained[["done"]])
    if (is.null(bar)) {
      format <- "clstats {cli::pb_bar} {cli::pb_percent} | {cli::pb_status}"
      bar <<- cli::cli_progress_bar("clstats", status = status, total = 1000, format = format, .envir = owner)
    }
    # A build reports nothing until it ends, so its bar cannot wait to see if it is slow.
    is_urgent <- is.na(fraction) && is.finite(getOption("cli.progress_show_after", 2))
    cli::cli_progress_update(set = done, status = status, id = bar, force = is_urgent, .envir = owner)
  }
}

shows_every_stage <- function() {
  isTRUE(getOption("cli.progress_show_after") == 0) ||
    ((interactive() || isatty(stderr()) || isTRUE(getOption("cli.dynamic"))) && cli::is_dynamic_tty())
}

time_left <- function(seconds) {
  units <- c(s = 1, min = 60, h = 3600)
  unit <- units[findInterval(seconds, c(0, 2 * units[-1]))]
  paste("ETA:", ceiling(seconds / unit), names(unit))
}

ignore_progress <- function(fraction) NULL
