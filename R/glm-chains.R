# What a fit says of its Hamiltonian chains.

warn_of_poor_chains <- function(chains, call) {
  problems <- c(
    if (!isTRUE(max(chains$rhat) <= 1.05)) paste("R-hat reaches", format(max(chains$rhat), digits = 3)),
    if (!isTRUE(min(chains$ess) >= 200)) paste("an effective size is only", round(min(chains$ess))),
    if (chains$divergences > 0) paste(chains$divergences, "trajectories diverged"),
    if (chains$is_truncated) paste("trajectories were cut short at", chains$steps, "steps")
  )
  if (length(problems) == 0) return()
  warning(simpleWarning(paste0(
    "the chains may not represent the posterior: ", paste(problems, collapse = ", and "),
    ". A tighter prior helps if the data leave some coefficients nearly free, and more draws may."
  ), call))
}

# The chain of each draw. Draws that do not fill whole iterations count as one chain.
chain_of_draws <- function(fit) {
  count <- nrow(as.matrix(fit))
  rep_len(seq_len(if (is.null(fit$chains) || count %% fit$chains$count != 0) 1 else fit$chains$count), count)
}

describe_draws <- function(fit) {
  if (isTRUE(fit$is_prior_only)) return(", from the prior alone")
  source <- paste(", from", stats::nobs(fit), "observations")
  chains <- fit$chains
  if (is.null(chains)) return(paste0(", exact and independent", source))
  sprintf(
    ", by HMC in %d chains%s\n  (R-hat at most %.3f, effective size at least %.0f, %d divergences)",
    chains$count, source, max(chains$rhat), min(chains$ess), chains$divergences
  )
}
