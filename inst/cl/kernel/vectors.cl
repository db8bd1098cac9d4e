// Elementary functions for vector code: those that a CPU's driver does slowly, and those of inst/cl/nmath.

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

// PoCL rounds with a dozen instructions.
#if X86_VECTOR_BITS > 0
#define ROUND_LANES(function, x, way) \
  (double8)(as_double4(__builtin_ia32_roundpd256(x.lo, 8 | way)), as_double4(__builtin_ia32_roundpd256(x.hi, 8 | way)))
#else
#define ROUND_LANES(function, x, way) function(x)
#endif

double8 rint8(double8 x) { return ROUND_LANES(rint, x, 0); }
double8 floor8(double8 x) { return ROUND_LANES(floor, x, 1); }
double8 ceil8(double8 x) { return ROUND_LANES(ceil, x, 2); }
double8 trunc8(double8 x) { return ROUND_LANES(trunc, x, 3); }

// PoCL's never ends for some vectors. A quotient under 2^52 is right or one too large, and its residual is exact.
double8 fmod8(double8 x, double8 y) {
  const double8 size = fabs(x), modulus = fabs(y), quotient = trunc8(size / modulus);
  const double8 residual = fma(-quotient, modulus, size);
  double8 rest = size < modulus ? x : copysign(residual < 0 ? residual + modulus : residual, x);
  FOR_EACH_LANE(quotient >= 0x1p52 && isfinite(x) && y != 0) {
    LANE(double, rest, part) = fmod(LANE(double, x, part), LANE(double, y, part));
  }
  return isnan(x) ? x : isnan(y) ? y : isinf(x) || y == 0 ? (double8)NAN : rest;
}

// No CPU divides vectors of integers. The rounded quotient of two ints cannot reach a whole number that the true one
// does not.
int8 quotient8(int8 x, int8 y) { return convert_int8(convert_double8(x) / convert_double8(max(y, (int8)1))); }
int8 remainder8(int8 x, int8 y) { return x - quotient8(x, y) * max(y, (int8)1); }

// The upper half of the product of 64 bits and an int, in two widening multiplications.
int8 scale_bits8(long8 bits, int8 n) {
  const ulong8 factor = convert_ulong8(as_uint8(n));
  return convert_int8(((as_ulong8(bits) >> 32) * factor + ((as_ulong8(bits) & 0xFFFFFFFFUL) * factor >> 32)) >> 32);
}

__attribute__((always_inline)) double8 nm_polynomial8(double8 x, __constant double* coefficients, int count) {
  double8 sum = coefficients[count - 1];
#pragma unroll
  for (int k = count - 2; k >= 0; --k) sum = fma(sum, x, (double8)coefficients[k]);
  return sum;
}

__attribute__((always_inline)) double8 nm_log8(double8 x) {
  const ulong8 biased_twos = (as_ulong8(x) + (as_ulong(1.0) - (as_ulong(M_SQRT1_2) >> 32 << 32))) >> 52;
  const double8 f = as_double8(as_ulong8(x) - (biased_twos << 52) + as_ulong(1.0)) - 1;
  const double8 square = f * f;
  double8 even = NM_LOG[18];
  double8 odd = NM_LOG[19];
#pragma unroll
  for (int k = 16; k >= 0; k -= 2) {
    even = fma(even, square, (double8)NM_LOG[k]);
    odd = fma(odd, square, (double8)NM_LOG[k + 1]);
  }
  const double8 twos = as_double8(biased_twos | as_ulong(0x1p52)) - (0x1p52 + 1023);
  return fma(twos, (double8)M_LN2, fma(square, fma(odd, f, even), f));
}

// The functions of powers.cl, as loops that the compiler turns into vector code.
#define EACH_LANE(value)                                                                                 \
  double lanes[8];                                                                                       \
  _Pragma("clang loop vectorize_width(8) unroll(disable)") for (int k = 0; k < 8; ++k) lanes[k] = value; \
  return vload8(0, lanes)

double8 nm_rounded_log_8(double8 x) { EACH_LANE(nm_rounded_log(LANE(double, x, k))); }
double8 nm_rounded_log2_8(double8 x) { EACH_LANE(nm_rounded_log2(LANE(double, x, k))); }
double8 nm_rounded_log10_8(double8 x) { EACH_LANE(nm_rounded_log10(LANE(double, x, k))); }
double8 nm_rounded_pow_8(double8 x, double8 y) { EACH_LANE(nm_inline_pow(LANE(double, x, k), LANE(double, y, k))); }
