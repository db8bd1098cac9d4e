# The three sets of workloads, and what the scripts that time them share.
sets <- lapply(c(workloads = "workloads.R", models = "models.R", shapes = "shapes.R"), function(file) {
  source(file.path(here, file))$value
})
makers <- do.call(c, unname(sets))

# The workloads that these names of sets and of workloads stand for; all, if there are none.
chosen_workloads <- function(names) {
  unknown <- setdiff(names, c(names(sets), names(makers)))
  if (length(unknown) > 0) {
    stop("Unknown: ", toString(unknown), ". The sets are ", toString(names(sets)), ", and the workloads ",
         toString(names(makers)), ".", call. = FALSE)
  }
  if (length(names) == 0) return(names(makers))
  unique(unlist(lapply(names, function(name) if (name %in% names(sets)) names(sets[[name]]) else name)))
}

make_workload <- function(name) {
  set.seed(1)
  makers[[name]]()
}

# system.time() rounds to milliseconds.
timed <- function(expr) {
  start <- Sys.time()
  force(expr)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  list(value = expr, seconds = seconds)
}

apply_with <- function(apply, workload, x = workload$X) do.call(apply, c(list(x, workload$FUN), workload$args))
