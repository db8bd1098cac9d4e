// Rounding to decimal digits, by the rules that R documents in ?Round.
//
// @depends: conventions, powers
// @provides: fprec, fround

// 10^n for |n| <= 308, rounded once.
double nm_power_of_ten(int n) {
  double high = 1;
  double low = 0;
  for (int left = n < 0 ? -n : n; left > 0; left -= 22) {
    double factor = 1;  // exact
    for (int k = 0; k < left && k < 22; ++k) factor *= 10;
    low = fma(low, factor, fma(high, factor, -high * factor));
    high *= factor;
  }
  if (n >= 0) return high + low;
  const double inverse = 1 / high;
  return fma(fma(-inverse, low, fma(-inverse, high, 1.0)), inverse, inverse);
}

// Of the two numbers with that many decimals around x, the nearer; or the even one, if their doubles are equally near.
double fround(double x, double digits) {
  if (isnan(x) || isnan(digits)) return nm_missing2(x, digits);
  if (isinf(x) || x == 0 || digits > 323) return x;
  if (digits < -308) return 0;
  const int places = (int)floor(digits + 0.5);
  if (places == 0) return rint(x);
  if (places + (ilogb(x) + 0.5) * (M_LN2 / M_LN10) > DBL_DIG) return x;
  const double scale = nm_power_of_ten(places > 308 ? 308 : places);
  const double extra = nm_power_of_ten(places > 308 ? places - 308 : 0);
  const double size = fabs(x);
  const double scaled = size * scale * extra;
  const double down = floor(scaled) / scale / extra;
  const double up = ceil(scaled) / scale / extra;
  const int is_even = floor(scaled) == 2 * floor(0.5 * scaled);
  return copysign(size - down < up - size || (size - down == up - size && is_even) ? down : up, x);
}

// x to that many significant digits.
double fprec(double x, double digits) {
  if (isnan(x) || isnan(digits)) return nm_missing2(x, digits);
  if (isinf(x) || x == 0 || digits >= 22.5) return x;
  const int places = (int)(fmax(round(digits), 1.0) - 1 - floor(nm_rounded_log10(fabs(x))));
  if (places <= 0) {
    const double unit = nm_power_of_ten(-places);
    const double nearest = rint(x / unit) * unit;
    return isinf(nearest) ? trunc(x / unit) * unit : nearest;
  }
  const double scale = nm_power_of_ten(places > 308 ? 308 : places);
  const double extra = nm_power_of_ten(places > 308 ? places - 308 : 0);
  return rint(x * scale * extra) / scale / extra;
}
