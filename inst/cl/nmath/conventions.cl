// R's conventions for missing values, tails and the log scale, which every family shares.

// A GPU's compiler expands each of these builtins in place, which is half the build time of a long function. So all but
// the closed-form distributions call one shared copy.
__attribute__((noinline)) double nm_ln(double x) { return log(x); }
__attribute__((noinline)) double nm_ln1p(double x) { return log1p(x); }
__attribute__((noinline)) double nm_exp(double x) { return exp(x); }
__attribute__((noinline)) double nm_expm1(double x) { return expm1(x); }

__constant double NM_LOG_SQRT_2PI = 0.9189385332046728;
__constant double NM_INV_SQRT_2PI = 0.3989422804014327;

// R's NA is the NaN whose low word is 1954.
int nm_is_na(double x) { return isnan(x) && (uint)as_ulong(x) == 1954; }

// An argument that is NA, else one that is NaN, else any. Arithmetic would not do: a device may drop the payload.
double nm_missing2(double a, double b) { return isnan(a) && !nm_is_na(b) ? a : b; }
double nm_missing3(double a, double b, double c) { return nm_missing2(nm_missing2(a, b), c); }
double nm_missing4(double a, double b, double c, double d) { return nm_missing2(nm_missing3(a, b, c), d); }

// Counts may be off a whole number by R's tolerance.
int nm_is_fractional(double x) { return fabs(x - rint(x)) > 1e-7 * fmax(1.0, fabs(x)); }
double nm_floor_count(double x) { return floor(x + 1e-7); }

double nm_zero(int give_log) { return give_log ? -INFINITY : 0.0; }
double nm_one(int give_log) { return give_log ? 0.0 : 1.0; }
double nm_from_log(double log_value, int give_log) { return give_log ? log_value : exp(log_value); }

// The probability, and the density, of a distribution with all its mass at one point.
double nm_point_mass(int at_point, int give_log) { return at_point ? nm_one(give_log) : nm_zero(give_log); }
double nm_spike(int at_point, int give_log) { return at_point ? INFINITY : nm_zero(give_log); }

// A distribution function that has reached 1, or else is still 0.
double nm_step(int reached, int lower_tail, int log_p) { return nm_point_mass(!reached == !lower_tail, log_p); }

// factor * exp(exponent), also where the exponential alone is out of range.
double nm_scaled(double exponent, double factor, int give_log) {
  if (give_log || fabs(exponent) > 708) {
    exponent += log(factor);
    factor = 1;
  }
  return give_log ? exponent : factor * exp(exponent);
}

// One tail of a distribution, factor * exp(exponent). It is far enough from 1 that its complement is accurate too.
typedef struct {
  double exponent, factor;
  int lower;
} nm_tail;

double nm_tail_value(nm_tail tail, int lower_tail, int log_p) {
  const int wanted = !tail.lower == !lower_tail;
  const double value = nm_scaled(tail.exponent, tail.factor, wanted && log_p);
  if (wanted) return value;
  return log_p ? log1p(-value) : 1 - value;
}

// The smaller tail, given the logarithm of either one to full relative accuracy.
nm_tail nm_tail_from_log(double log_value, int lower) {
  const nm_tail given = {log_value, 1, lower};
  const nm_tail other = {0, 0 - expm1(log_value), !lower};
  return log_value < -M_LN2 ? given : other;
}

// Tests of a quantile function's first argument.
int nm_is_probability(double p, int log_p) { return log_p ? p <= 0 : p >= 0 && p <= 1; }
int nm_is_left_end(double p, int lower_tail, int log_p) { return p == nm_step(0, lower_tail, log_p); }
int nm_is_right_end(double p, int lower_tail, int log_p) { return p == nm_step(1, lower_tail, log_p); }
int nm_is_interior(double p, int log_p) { return p > nm_zero(log_p) && p < nm_one(log_p); }

// The quantile of a p that is not interior: an end of the support, or NaN.
double nm_end_quantile(double p, double left, double right, int lower_tail, int log_p) {
  if (!nm_is_probability(p, log_p)) return NAN;
  return nm_is_left_end(p, lower_tail, log_p) ? left : right;
}

// What a quantile function aims at: the smaller tail, which holds all the digits of p.
typedef struct {
  double p, log_p;  // p may have underflowed
  double to_half;   // 1/2 - p, to full relative accuracy
  int lower;
} nm_goal;

__attribute__((noinline)) nm_goal nm_goal_of(double p, int lower_tail, int log_p) {
  const double to_half = log_p ? -0.5 * nm_expm1((p + M_LN2) + 2.3190468138462996e-17) : 0.5 - p;
  nm_goal goal = {p, p, fabs(to_half), (to_half >= 0) == (lower_tail != 0)};
  if (to_half < 0) {
    goal.p = log_p ? -nm_expm1(p) : 1 - p;
  } else if (log_p) {
    goal.p = nm_exp(p);
    return goal;
  }
  goal.log_p = nm_ln(goal.p);
  return goal;
}

// The logarithm of either tail at the goal.
double nm_goal_log(nm_goal goal, int lower) { return goal.lower == lower ? goal.log_p : nm_ln1p(-goal.p); }
