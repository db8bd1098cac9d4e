// For the vector schedule, forms of what a CPU's driver does slowly. Its own functions evaluate a polynomial as one
// long chain, and test a mask with a branch for each lane.

bool all_lanes(long8 mask) {
  return (mask.s0 & mask.s1 & mask.s2 & mask.s3 & mask.s4 & mask.s5 & mask.s6 & mask.s7) < 0;
}
bool any_lane(long8 mask) {
  return (mask.s0 | mask.s1 | mask.s2 | mask.s3 | mask.s4 | mask.s5 | mask.s6 | mask.s7) < 0;
}

// Within one unit in the last place: 2^k exp(r), with Taylor's series for |r| <= log(2) / 2.
__attribute__((always_inline)) double8 exp8(double8 x) {
  const double rounder = 0x1.8p52 + 1023;  // adding it leaves a whole number's biased exponent in the low bits
  const double8 clamped = x < -746 ? (double8)0 : x > 710 ? (double8)710 : x;
  const double8 k = fma(clamped, (double8)M_LOG2E, (double8)rounder) - rounder;
  const double8 r = fma(k, (double8)-0x1.abc9e3b39803fp-56, fma(k, (double8)-M_LN2, clamped));
  const double8 square = r * r;
  double8 even = INVERSE_FACTORIALS[12];
  double8 odd = INVERSE_FACTORIALS[13];
#pragma unroll
  for (int n = 10; n >= 2; n -= 2) {
    even = fma(even, square, (double8)INVERSE_FACTORIALS[n]);
    odd = fma(odd, square, (double8)INVERSE_FACTORIALS[n + 1]);
  }
  // In two factors, since 2^k itself may be out of range.
  const double8 first = fma(k, (double8)0.5, (double8)rounder);
  const double8 second = k - (first - rounder) + rounder;
  const double8 scaled = (1 + fma(square, fma(odd, r, even), r)) * as_double8(as_ulong8(first) << 52);
  return x < -746 ? (double8)0 : scaled * as_double8(as_ulong8(second) << 52);
}

__attribute__((always_inline)) double8 nm_gauss8(double8 z, double8 peak) { return peak * exp8(-0.5 * z * z); }

// nm_log() of four values, and of eight.
__attribute__((always_inline)) double4 nm_log4(double4 x) {
  const ulong4 biased_twos = (as_ulong4(x) + (as_ulong(1.0) - as_ulong(M_SQRT1_2))) >> 52;
  const double4 f = as_double4(as_ulong4(x) - (biased_twos << 52) + as_ulong(1.0)) - 1;
  const double4 square = f * f;
  double4 even = NM_LOG[18];
  double4 odd = NM_LOG[19];
#pragma unroll
  for (int k = 16; k >= 0; k -= 2) {
    even = fma(even, square, (double4)NM_LOG[k]);
    odd = fma(odd, square, (double4)NM_LOG[k + 1]);
  }
  const double4 twos = as_double4(biased_twos | as_ulong(0x1p52)) - (0x1p52 + 1023);
  return fma(twos, (double4)M_LN2, fma(square, fma(odd, f, even), f));
}

__attribute__((always_inline)) double8 nm_log8(double8 x) { return (double8)(nm_log4(x.lo), nm_log4(x.hi)); }

// Whether the lanes are consecutive.
bool is_run(int8 index) {
  const ulong4 gaps = as_ulong4(as_uint8(index) - (uint)index.s0 - (uint8)(0, 1, 2, 3, 4, 5, 6, 7));
  return (gaps.s0 | gaps.s1 | gaps.s2 | gaps.s3) == 0;
}

// The functions of powers.cl, as loops that the compiler turns into vector code.
#define EACH_LANE(value)                                                                                \
  double lanes[8];                                                                                      \
  _Pragma("clang loop vectorize(enable) unroll(disable)") for (int k = 0; k < 8; ++k) lanes[k] = value; \
  return vload8(0, lanes)
#define LANE(vector) ((double*)&vector)[k]

double8 nm_rounded_log_8(double8 x) { EACH_LANE(nm_rounded_log(LANE(x))); }
double8 nm_rounded_log2_8(double8 x) { EACH_LANE(nm_rounded_log2(LANE(x))); }
double8 nm_rounded_log10_8(double8 x) { EACH_LANE(nm_rounded_log10(LANE(x))); }
double8 nm_rounded_pow_8(double8 x, double8 y) { EACH_LANE(nm_inline_pow(LANE(x), LANE(y))); }
