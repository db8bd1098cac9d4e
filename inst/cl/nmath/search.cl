// The searches behind quantile functions. OpenCL C has no function pointers, so each search is a state that its caller
// advances from a loop; that also leaves the distribution function with one call site.
//
// @depends: conventions, elementary, incomplete_gamma, normal

// A search for a positive r, which moves in log(r) and keeps the root bracketed.
typedef struct {
  double at;
  double beyond;  // once done, the root is at * exp(beyond); not 0 only when it is out of range
  double low, high;
  double last_step, last_miss;
  int steps_left;
} nm_search;

__constant double NM_SEARCH_MIN = 0x1p-1020;
__constant double NM_SEARCH_MAX = 0x1p1020;

nm_search nm_search_from(double start) {
  nm_search search = {start, 0, 0, INFINITY, INFINITY, 0, 0};
  if (isnan(start)) return search;
  search.at = clamp(start, NM_SEARCH_MIN, NM_SEARCH_MAX);
  search.steps_left = 150;
  return search;
}

// The root times a scale, which may bring it back into range.
__attribute__((noinline)) double nm_search_root(nm_search search, double scale) {
  return search.beyond == 0 ? search.at * scale : nm_exp(nm_ln(search.at) + nm_ln(scale) + search.beyond);
}

// Moves by the proposed step in log(r). If the steps are not shrinking it gallops until the root is bracketed, and
// bisects from then on.
__attribute__((noinline)) void nm_search_move(nm_search* search, int root_is_above, double step, int is_last) {
  const double at = search->at;
  if (at == (root_is_above ? NM_SEARCH_MAX : NM_SEARCH_MIN)) {
    search->beyond = copysign(isnan(step) ? INFINITY : step, root_is_above ? 1.0 : -1.0);
    search->steps_left = 0;
    return;
  }
  search->low = root_is_above ? at : search->low;
  search->high = root_is_above ? search->high : at;
  const int is_bracketed = search->low > 0 && search->high < INFINITY;
  const int is_slow = !(fabs(step) < 0.7 * fabs(search->last_step)) && !is_last;
  if (is_slow && !is_bracketed) step = (root_is_above ? 1 : -1) * fmax(fabs(step), 2 * fabs(search->last_step));
  double next = fabs(step) < 0x1p-20 ? fma(at, fma(0.5 * step, step, step), at) : at * nm_exp(step);
  if (is_bracketed && !is_last && (is_slow || next <= search->low || next >= search->high)) {
    next = sqrt(search->low) * sqrt(search->high);
    step = nm_log_ratio(next, at);
    is_last = fabs(step) < 0x1p-51;
  } else if (next < NM_SEARCH_MIN || next > NM_SEARCH_MAX) {
    next = clamp(next, NM_SEARCH_MIN, NM_SEARCH_MAX);
    step = nm_log_ratio(next, at);
  }
  search->at = next;
  search->last_step = step;
  search->steps_left = is_last ? 0 : search->steps_left - 1;
  if (!is_last && search->steps_left == 0) search->at = NAN;
}

// A third-order step on the logarithm of the goal's tail, which is exact if that is linear or exponential in log(r),
// as it is far out in any gamma or beta tail. The score is the derivative of the log density of log(r).
void nm_search_with_slope(nm_search* search, nm_goal goal, nm_sloped_tail found, double score) {
  // Past either end of the range the step is final, so it follows the tail that is a power of r there.
  const int lower = search->at == NM_SEARCH_MIN || (goal.lower && search->at != NM_SEARCH_MAX);
  double log_tail = found.tail.exponent + nm_ln(found.tail.factor);
  double slope = lower ? found.rate : -found.rate;
  if (found.tail.lower != lower) {
    const double other = nm_exp(log_tail);
    log_tail = nm_ln1p(-other);
    slope *= other / (1 - other);
  }
  const double miss = nm_goal_log(goal, lower) - log_tail;
  const double newton = miss / slope;
  const double bend = fabs(score - slope) > 0x1p-44 * fabs(slope) ? (score - slope) * newton : 0.0;
  const double stretch = fabs(bend) < 0x1p-20 ? fma(-0.5, bend, 1.0) : bend > -0.9 ? nm_ln1p(bend) / bend : 2.5;
  const int is_far_out = lower == goal.lower && log_tail < 0x1p20 * goal.log_p;  // where rounding hides the bend
  const double step = newton * (is_far_out ? nm_log_ratio(-log_tail, -goal.log_p) : stretch);
  const int is_last = fabs(step) < (fabs(miss) < 0x1p-17 ? 0x1p-17 : 0x1p-49);
  nm_search_move(search, (miss > 0) == lower, step, is_last);
}

// A secant step on a logarithm that misses its goal by `miss` and rises with r if `rising`.
void nm_search_by_secant(nm_search* search, double miss, int rising) {
  if (isnan(miss)) search->at = NAN;
  if (isnan(miss) || miss == 0) {
    search->steps_left = 0;
    return;
  }
  const int root_is_above = (miss > 0) == rising;
  const double reach = isinf(search->last_step) ? 0.05 : 8 * fabs(search->last_step);
  const double secant = search->last_step * miss / (search->last_miss - miss);
  const int is_usable = isfinite(secant) && secant != 0 && (secant > 0) == root_is_above;
  const int is_at_edge = search->at == (root_is_above ? NM_SEARCH_MAX : NM_SEARCH_MIN);
  const double size = is_at_edge  ? (is_usable ? fabs(secant) : INFINITY)
                      : is_usable ? fmin(fabs(secant), reach)
                                  : reach;
  const int is_last = is_usable && size < 0x1p-44 && fabs(search->last_step) < 0x1p-10;
  search->last_miss = miss;
  nm_search_move(search, root_is_above, root_is_above ? size : -size, is_last);
}

// A search for the least count whose distribution function reaches p: it gallops away from a guess, then bisects.
typedef struct {
  double at;
  double short_of, enough;  // the answer is above the first and at most the second
  double stride, threshold;
  int lower_tail, done;
} nm_count_search;

// The guess is the Cornish-Fisher expansion.
nm_count_search nm_count_search_from(double p, double mean, double sd, double skewness, double least, double most,
                                     int lower_tail, int log_p) {
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  const double z = nm_probit(goal);
  const double guess = rint(mean + sd * (z + clamp(skewness * (z * z - 1) / 6, -1 - fabs(z), 1 + z * z)));
  const double at = fmin(fmax(guess, least), fmin(most, DBL_MAX));

  // A probability such as 1/4 must not be missed by the rounding of the distribution function.
  const double slack = 0x1p-46 * (log_p ? -p : goal.p);
  const nm_count_search search = {
      at, least - 1, most, fmax(1.0, 0x1p-50 * at), lower_tail ? p - slack : p + slack, lower_tail, 0};
  return search;
}

// Takes the distribution function at search->at, in the tail and on the scale of p.
void nm_count_search_step(nm_count_search* search, double value) {
  const int reached = search->lower_tail ? value >= search->threshold : value <= search->threshold;
  search->enough = reached ? search->at : search->enough;
  search->short_of = reached ? search->short_of : search->at;
  const double middle = floor(0.5 * search->short_of + 0.5 * search->enough);
  const double next = reached ? fmax(search->at - search->stride, middle) : fmin(search->at + search->stride, middle);
  search->stride *= 2;
  search->done = isnan(value) || next <= search->short_of || next >= search->enough;
  search->at = isnan(value) ? NAN : search->done ? search->enough : next;
}
