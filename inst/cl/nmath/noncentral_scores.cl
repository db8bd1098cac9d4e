// Derivatives of the non-central log densities, for src/stats/library.cpp. That of a mixture is the mean of its
// components', each weighted by its share of the density.
//
// @depends: coefficients, conventions, elementary, fisher, noncentral_beta, noncentral_chisq, noncentral_t
// @depends: peak_sum, polygamma, saddle_point, scores

// A running mean, whose weights come as logarithms.
typedef struct {
  double log_weight, value;
} nm_mean;

nm_mean nm_empty_mean(void) {
  const nm_mean mean = {-INFINITY, 0};
  return mean;
}

__attribute__((noinline)) void nm_mean_add(nm_mean* mean, double log_weight, double value) {
  if (log_weight == -INFINITY) return;
  const double lead = log_weight - mean->log_weight;
  mean->value = mean->value / (1 + nm_exp(lead)) + value / (1 + nm_exp(-lead));
  mean->log_weight = logspace_add(mean->log_weight, log_weight);
}

// What a derivative is taken in. NM_COUNT asks for the mean count of the mixture instead.
enum { NM_IN_X, NM_IN_SHAPE1, NM_IN_SHAPE2, NM_IN_DF1, NM_IN_DF2, NM_IN_NCP, NM_COUNT };

__attribute__((noinline)) double nm_nchisq_df_score(double x, double df, double ncp) {
  const double z = 0.5 * x;
  const double a = 0.5 * df;
  nm_mean mean = nm_empty_mean();
  for (nm_peak_sum sum = nm_gamma_mixture_sum(z, a, 0.5 * ncp, NM_DENSITY); !sum.done;) {
    const double j = sum.at;
    const double log_term = nm_log_gamma_component(z, a, 0.5 * ncp, j, NM_DENSITY);
    nm_mean_add(&mean, log_term,
                nm_log_quotient(z, a + j, nm_component_excess(z, a, j)) + nm_digamma_gap(a + j, INFINITY));
    nm_peak_sum_add(&sum, log_term);
  }
  return 0.5 * mean.value;
}

// Of the jth component of the density of the log odds. A shape moves at fixed odds, and a df at a fixed F, which is
// the odds times b / a. In ncp it is half the step to the next component.
double nm_component_score(nm_beta_point at, double a, double b, double j, int in) {
  at.deficit = fma(j, at.y, at.deficit);
  const double shape = a + j;
  if (in == NM_IN_X) return at.deficit;
  if (in == NM_IN_NCP) return -0.5 * at.deficit / shape;
  if (in == NM_COUNT) return j;
  const int is_first = in == NM_IN_SHAPE1 || in == NM_IN_DF1;
  const nm_beta_point side = is_first ? at : nm_mirrored(at);
  const double own = is_first ? shape : b;
  const double other = is_first ? b : shape;
  if (in == NM_IN_SHAPE1 || in == NM_IN_SHAPE2) return nm_shape_score(side, own, other);
  const double central = nm_log_quotient_excess(side.x * (shape + b), own, -side.deficit) + nm_digamma_gap(own, other);
  return 0.5 * (is_first ? fma(at.deficit / shape, j / a, central) : central);
}

// Adds the components that nm_log_beta_mixture() sums.
__attribute__((noinline)) void nm_add_beta_scores(nm_mean* mean, nm_beta_point at, double a, double b, double ncp,
                                                  double first, int in) {
  nm_peak_sum sum = nm_beta_mixture_sum(at, a, b, 0.5 * ncp, NM_DENSITY);
  for (int is_first = 1; !sum.done; is_first = 0) {
    const double j = is_first ? first : first + sum.at;
    const double log_term = nm_log_beta_component(at, a, b, 0.5 * ncp, j, NM_DENSITY);
    nm_mean_add(mean, log_term, nm_component_score(at, a, b, j, in));
    if (!is_first) nm_peak_sum_add(&sum, log_term);
  }
}

double nm_nbeta_score(double x, double a, double b, double ncp, int in) {
  nm_mean mean = nm_empty_mean();
  nm_add_beta_scores(&mean, nm_beta_point_at(x, a, b), a, b, ncp, 0, in);
  return mean.value;
}

double nm_nbeta_score1(double x, double a, double b, double ncp) { return nm_nbeta_score(x, a, b, ncp, NM_IN_SHAPE1); }
double nm_nbeta_score2(double x, double a, double b, double ncp) { return nm_nbeta_score(x, a, b, ncp, NM_IN_SHAPE2); }
double nm_nbeta_ncp_score(double x, double a, double b, double ncp) { return nm_nbeta_score(x, a, b, ncp, NM_IN_NCP); }

// An infinite df is as good as a vast one, and has no derivative of its own.
double nm_nf_score(double x, double df1, double df2, double ncp, int in) {
  if (isinf(in == NM_IN_DF1 ? df1 : in == NM_IN_DF2 ? df2 : 0.0)) return 0;
  const double m = fmin(df1, 1e100);
  const double n = fmin(df2, 1e100);
  nm_mean mean = nm_empty_mean();
  nm_add_beta_scores(&mean, nm_fisher_point(x, m, n), 0.5 * m, 0.5 * n, ncp, 0, in);
  return mean.value;
}

double nm_nf_df1_score(double x, double m, double n, double ncp) { return nm_nf_score(x, m, n, ncp, NM_IN_DF1); }
double nm_nf_df2_score(double x, double m, double n, double ncp) { return nm_nf_score(x, m, n, ncp, NM_IN_DF2); }
double nm_nf_ncp_score(double x, double m, double n, double ncp) { return nm_nf_score(x, m, n, ncp, NM_IN_NCP); }

// The mean count of the mixture, over ncp / 2.
double nm_nf_mixing(double x, double m, double n, double ncp) {
  if (ncp < 0x1p-300) return x / (x / (1 + n / m) + 1 / (1 + m / n));
  return nm_nf_score(x, m, n, ncp, NM_COUNT) / (0.5 * ncp);
}

// The derivative in df of the log density of u = log(S), or something with the same mean. For a large df its terms
// would cancel, so they are integrated by parts against 1 - 2 u / expm1(2 u). `pull` is the derivative in u of the
// logarithm of the rest of the integrand.
double nm_log_chi_score(double u, double df, double pull, int by_parts) {
  if (!by_parts) return 0.5 * (nm_digamma_gap(0.5 * df, INFINITY) - nm_expm1mx(2 * u));
  double series = 0;
  double derivative = 0;
  for (int k = 11; k >= 0; --k) {
    series = fma(series, 4 * u * u, NM_BERNOULLI[k]);
    derivative = fma(derivative, 4 * u * u, (2 * k + 2) * NM_BERNOULLI[k]);
  }
  return (nm_euler_maclaurin(1, 0.5 * df) + 2 * u * derivative - 0.5 * u * fma(-4 * u, series, 1.0) * pull) / df;
}

// For ncp >= 0. The integral is smooth unless t pulls it far from where it lies for an ncp of 0.
__attribute__((noinline)) double nm_positive_nt_score(double t, double df, double ncp, int in) {
  nm_mean mean = nm_empty_mean();
  if (t * ncp > 0.1 * hypot(sqrt(df), t)) {
    const nm_beta_point at = nm_beta_point_at_ratio(t, t, df, 0.5, 0.5 * df);
    for (int parity = 0; parity < 2; ++parity)
      nm_add_beta_scores(&mean, at, 0.5, 0.5 * df, ncp * ncp, 0.5 * parity, in == NM_IN_NCP ? NM_COUNT : in);
    return in == NM_IN_X ? (2 * mean.value - 1) / t : in == NM_IN_NCP ? 2 * mean.value / ncp - ncp : mean.value;
  }
  const nm_nt_bulk bulk = nm_nt_bulk_of(t, df, ncp);
  const int by_parts = df > 1000 && fabs(bulk.centre) < 0.25;
  for (nm_peak_sum sum = nm_peak_sum_from(0, 0.125, -INFINITY); !sum.done;) {
    const nm_nt_node node = nm_nt_node_at(bulk, sum.at, t, df, ncp, NM_DENSITY);
    const double s = nm_exp(node.u);
    const double z = t * s - ncp;
    nm_mean_add(&mean, node.log_term,
                in == NM_IN_X     ? -z * s
                : in == NM_IN_NCP ? z
                                  : nm_log_chi_score(node.u, df, 1 - z * t * s, by_parts));
    nm_peak_sum_add(&sum, node.log_term);
  }
  return mean.value;
}

// Past some df, the first term of the expansion around the normal density is the more accurate.
double nm_nt_score(double x, double df, double ncp, int in) {
  if (df > 1e11 * (1 + x * x + ncp * ncp)) {
    const double z = x - ncp;
    const double term = (x * x * (z * z - 1) - x * z - 1) / 4;
    return in == NM_IN_X ? -z : in == NM_IN_NCP ? z : -term / df / df;
  }
  const double score = nm_positive_nt_score(ncp < 0 ? -x : x, df, fabs(ncp), in);
  return ncp < 0 && in != NM_IN_DF2 ? -score : score;
}

double nm_nt_x_score(double x, double df, double ncp) { return nm_nt_score(x, df, ncp, NM_IN_X); }
double nm_nt_df_score(double x, double df, double ncp) { return nm_nt_score(x, df, ncp, NM_IN_DF2); }
double nm_nt_ncp_score(double x, double df, double ncp) { return nm_nt_score(x, df, ncp, NM_IN_NCP); }
