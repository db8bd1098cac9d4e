// Logarithms and powers that are worked out to about 60 bits and rounded once. So they are exact wherever the true
// value is a double, and otherwise nearly always the nearest one, as the C library's are. OpenCL lets a driver's pow()
// be 16 units off, and then 19^3 is not a whole number.
//
// The edge cases are C's. Nothing branches, so that a compiler can turn a loop of calls into vector code.
//
// @depends: elementary

// The unevaluated sum of `hi` and the far smaller `lo` (Dekker, 1971). It is no struct, since Oclgrind cannot run a
// function that returned one and was inlined.
typedef double2 nm_wide;

__attribute__((always_inline)) nm_wide nm_wide_of(double high, double low) {
  const nm_wide wide = {low, high};
  return wide;
}

// For |a| >= |b|, or a = 0.
__attribute__((always_inline)) nm_wide nm_wide_sum(double a, double b) { return nm_wide_of(a + b, b - ((a + b) - a)); }

__attribute__((always_inline)) nm_wide nm_wide_product(nm_wide a, nm_wide b) {
  const double high = a.hi * b.hi;
  return nm_wide_of(high, fma(a.hi, b.lo, fma(a.lo, b.hi, fma(a.hi, b.hi, -high))));
}

// 2 / (2k + 1) from k = 2, and 1 / k! from k = 3.
__constant double NM_ATANH_TAYLOR[11] = {2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13, 2.0 / 15,
                                         2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25};
__constant double NM_EXP_TAYLOR[12] = {1.0 / 6,        1.0 / 24,        1.0 / 120,        1.0 / 720,
                                       1.0 / 5040,     1.0 / 40320,     1.0 / 362880,     1.0 / 3628800,
                                       1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800, 1.0 / 87178291200};

// log(2) in two parts, of which the first has room to be multiplied exactly by an exponent.
__constant double NM_LN2_HEAD = 0x1.62e42fefa38p-1;
__constant double NM_LN2_TAIL = 0x1.ef35793c7673p-45;

// Of a finite x > 0: with x = 2^k m and s = (m - 1) / (m + 1), it is k log(2) + 2 atanh(s). That is good to 59 bits,
// and to 65 `for_power`, where the exponent magnifies the error.
__attribute__((always_inline)) nm_wide nm_wide_log(double x, int for_power) {
  const int is_subnormal = nm_high_word(x) < nm_high_word(DBL_MIN);
  const double normal = x * (is_subnormal ? 0x1p54 : 1.0);
  const int twos = (int)(nm_high_word(normal) - nm_high_word(M_SQRT1_2)) >> 20;
  const double k = (double)(twos - (is_subnormal ? 54 : 0));
  const double f = as_double(as_ulong(normal) - ((ulong)(uint)twos << 52)) - 1;
  const double reciprocal = 1 / (2 + f);
  const double quotient = f * reciprocal;
  const nm_wide s = nm_wide_of(quotient, fma(-quotient, f, fma(-2.0, quotient, f)) * reciprocal);

  const nm_wide square = nm_wide_product(s, s);
  const double series = square.hi * nm_polynomial(square.hi, NM_ATANH_TAYLOR, for_power ? 11 : 9);
  const nm_wide leading = nm_wide_sum(k * NM_LN2_HEAD, 2 * s.hi);
  const double rest = fma(k, NM_LN2_TAIL, leading.lo);
  if (!for_power) {
    const double cubic = s.hi * square.hi * (2.0 / 3 + series);
    return nm_wide_of(leading.hi, cubic + fma(2 * s.lo, 1 + square.hi, rest));
  }
  nm_wide factor = nm_wide_sum(2.0 / 3, series);
  factor.lo += fma(0.4, square.lo, 0x1p-53 / 3);
  const nm_wide cubic = nm_wide_product(nm_wide_product(s, square), factor);
  const nm_wide most = nm_wide_sum(leading.hi, cubic.hi);
  return nm_wide_sum(most.hi, most.lo + (cubic.lo + fma(2.0, s.lo, rest)));
}

// `inside` where x is finite and positive, and elsewhere any logarithm of x.
__attribute__((always_inline)) double nm_log_or_edge(double x, double inside) {
  const double edge = x == 0 ? -INFINITY : x < 0 ? NAN : x;
  return as_ulong(x) - 1 < as_ulong((double)INFINITY) - 1 ? inside : edge;
}

__attribute__((always_inline)) double nm_rounded_log(double x) {
  const nm_wide logarithm = nm_wide_log(x, 0);
  return nm_log_or_edge(x, logarithm.hi + logarithm.lo);
}

__attribute__((always_inline)) double nm_scaled_log(double x, double high, double low) {
  const nm_wide logarithm = nm_wide_log(x, 0);
  const nm_wide scale = nm_wide_of(high, low);
  const nm_wide scaled = nm_wide_product(nm_wide_sum(logarithm.hi, logarithm.lo), scale);
  return nm_log_or_edge(x, scaled.hi + scaled.lo);
}

__attribute__((always_inline)) double nm_rounded_log2(double x) {
  return nm_scaled_log(x, M_LOG2E, 2.0355273740931033e-17);
}
__attribute__((always_inline)) double nm_rounded_log10(double x) {
  return nm_scaled_log(x, M_LOG10E, 1.098319650216765e-17);
}

// 2^k exp(r), for an argument of at most 746 in size.
__attribute__((always_inline)) double nm_wide_exp(nm_wide x) {
  const double rounder = 0x1.8p52 + 1023;  // adding it leaves a whole number's biased exponent in the low bits
  const double k = fma(x.hi, M_LOG2E, rounder) - rounder;
  const double r = fma(k, -M_LN2, x.hi);
  const double r_low = fma(k, -0x1.abc9e3b39803fp-56, x.lo);
  const double square = r * r;
  const nm_wide small = nm_wide_sum(r, 0.5 * square);
  const nm_wide most = nm_wide_sum(1, small.hi);
  const double lost = fma(0.5, fma(r, r, -square), most.lo + small.lo);
  const double rest = fma(r * square, nm_polynomial(r, NM_EXP_TAYLOR, 12), lost);
  const double value = most.hi + fma(r_low, most.hi + rest, rest);

  // In two factors, since 2^k itself may be out of range.
  const double first = fma(k, 0.5, rounder);
  const double second = k - (first - rounder) + rounder;
  return value * as_double(as_ulong(first) << 52) * as_double(as_ulong(second) << 52);
}

__attribute__((always_inline)) double nm_inline_pow(double x, double y) {
  const double size = as_double(as_ulong(x) << 1 >> 1);
  nm_wide logarithm = nm_wide_log(size, 1);
  logarithm.hi = nm_log_or_edge(size, logarithm.hi);
  const nm_wide multiple = nm_wide_of(y, 0);
  const nm_wide exponent = nm_wide_product(logarithm, multiple);
  const double inside = nm_wide_exp(exponent);
  const double power = exponent.hi > 710 ? INFINITY : exponent.hi < -746 ? 0.0 : inside;

  const double magnitude = ((y == 0) | (size == 1)) ? 1.0 : power;
  const int is_whole = rint(y) == y;
  const int is_odd = is_whole & (rint(0.5 * y) != 0.5 * y);
  const double value = as_double(as_ulong(magnitude) | (is_odd ? as_ulong(x) >> 63 << 63 : 0));
  return ((x < 0) & (x > -INFINITY) & !is_whole) ? NAN : value;
}

__attribute__((noinline)) double nm_rounded_pow(double x, double y) { return nm_inline_pow(x, y); }
