# The state of R's generator, which is NULL until its first use.
random_state <- function() get0(".Random.seed", globalenv(), inherits = FALSE)

set_random_state <- function(state) {
  session <- globalenv()
  if (is.null(state)) rm(".Random.seed", envir = session) else session$.Random.seed <- state
}

# Leaves R's generator as it was.
keeping_random_state <- function(expr) {
  state <- random_state()
  on.exit(if (!identical(state, random_state())) set_random_state(state))
  expr
}
