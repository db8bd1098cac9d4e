// The negative log-likelihood of one observation, less its constants, for each link. Each is convex in eta, which the
// envelope depends on. None has a branch, so that a CPU can take many observations at once.

// The program's preamble makes this the name of one of them.
glm_term GLM_LOSS(glm_real eta, glm_real y);

glm_term glm_gaussian(glm_real eta, glm_real y) {
  const glm_term term = {0.5 * (eta - y) * (eta - y), eta - y, (glm_real)1};
  return term;
}

// The two symmetric links work with the less likely outcome: its probability, and `share`, the part of y that it has.
glm_term glm_logit(glm_real eta, glm_real y) {
  const glm_real sign = copysign((glm_real)1, eta);
  const glm_real share = fma(-sign, y, 0.5 + 0.5 * sign);
  const glm_real odds = glm_exp(-fabs(eta));
  const glm_real unlikely = odds / (1 + odds);
  const glm_term term = {fma(share, fabs(eta), glm_log1p(odds)), sign * (share - unlikely), unlikely * (1 - unlikely)};
  return term;
}

glm_term glm_probit(glm_real eta, glm_real y) {
  const glm_real sign = copysign((glm_real)1, eta);
  const glm_real share = fma(-sign, y, 0.5 + 0.5 * sign);
  const glm_real z = fabs(eta);
  const glm_real mills = glm_mills(z < 0x1p60 ? z : 0x1p60);
  const glm_real unlikely = glm_exp(-0.5 * z * z) * mills;
  const glm_real far_hazard = NM_INV_SQRT_2PI / mills;
  const glm_real near_hazard = far_hazard * unlikely / (1 - unlikely);
  const glm_term term = {share * (0.5 * z * z - glm_log(mills)) - (1 - share) * glm_log1p(-unlikely),
                         sign * (share * far_hazard - (1 - share) * near_hazard),
                         share * far_hazard * (far_hazard - z) + (1 - share) * near_hazard * (near_hazard + z)};
  return term;
}

// With a small hazard, the probability of an event is the hazard times a factor near 1, and the two are kept apart.
glm_term glm_cloglog(glm_real eta, glm_real y) {
  const glm_real hazard = glm_exp(eta);
  const glm_real survival = glm_exp(-hazard);
  const glm_real series = glm_exprel(hazard < 0.34 ? -hazard : 0.0);
  const glm_real excess = hazard < 0.34 ? series - 1 : -survival;
  const glm_real log_event = (hazard < 0.34 ? eta : 0.0) + glm_log1p(excess);
  const glm_real log_event_slope = (hazard < 0.34 || survival == 0 ? 1.0 : hazard) * survival / (1 + excess);
  const glm_real bend = (survival == 0 ? 0.0 : hazard) + log_event_slope - 1;
  const glm_real missed = (1 - y) * (y < 1 ? hazard : 0.0);
  const glm_term term = {missed - y * log_event, missed - y * log_event_slope, missed + y * log_event_slope * bend};
  return term;
}

glm_term glm_poisson(glm_real eta, glm_real y) {
  const glm_real mean = glm_exp(eta);
  const glm_term term = {fma(-y, eta, mean), mean - y, mean};
  return term;
}

glm_term glm_gamma(glm_real eta, glm_real y) {
  const glm_real ratio = y * glm_exp(-eta);
  const glm_term term = {eta + ratio, 1 - ratio, ratio};
  return term;
}
