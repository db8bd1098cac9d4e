# What the compiler needs to know of a call. Each element takes its own part of the `mapped` arguments, which are of one
# length. An expression has none, and is run once.
new_task <- function(mapped, fun, arguments, caller, simplify = FALSE, labelled = FALSE) {
  list(
    mapped = mapped, FUN = fun, arguments = arguments, caller = caller, simplify = simplify, labelled = labelled,
    prelude = prelude(),
    schedule = option_position("clstats.schedule", c("item", "group", "vector", "gang")),
    staging = option_position("clstats.staging", c("plain", "tuned", "spread")),
    lanes = if (!is.null(getOption("clstats.lanes"))) group_sizes[[option_position("clstats.lanes", group_sizes)]],
    arena = option_position("clstats.arena", c("global", "local")),
    launch_steps = option_count("clstats.launch_steps")
  )
}

group_sizes <- c(4, 8, 16, 32, 128, 256, 512)

option_count <- function(name) {
  value <- getOption(name)
  if (is.null(value) || (is.numeric(value) && isTRUE(value >= 1 & value <= 1e15))) return(value)
  stop("option `", name, "` must be NULL or a number from 1 to 1e15, not ", quote_code(value), call. = FALSE)
}

# The position of an option's value among the choices, or 0 if it is not set.
option_position <- function(name, choices) {
  value <- getOption(name)
  if (is.null(value)) return(0L)
  if (length(value) != 1 || !value %in% choices) {
    stop("option `", name, "` must be NULL or one of ", quote_code(choices), ", not ", quote_code(value), call. = FALSE)
  }
  match(value, choices)
}

# R's functions that we define in the R we compile. They are only ever read, never called.
prelude <- function() {
  if (is.null(the$prelude)) {
    definitions <- new.env(parent = baseenv())
    for (file in list.files(system.file("prelude", package = "clstats"), full.names = TRUE, recursive = TRUE)) {
      sys.source(file, definitions, keep.source = FALSE)
    }
    the$prelude <- definitions
  }
  the$prelude
}
