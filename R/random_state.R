# The state of R's generator, which is NULL until its first use.
random_state <- function() get0(".Random.seed", globalenv(), inherits = FALSE)

set_random_state <- function(state) {
  session <- globalenv()
  if (is.null(state)) rm(".Random.seed", envir = session) else session$.Random.seed <- state
}
