// Elementary functions for vector code: those that a CPU's driver does slowly, and those of inst/cl/nmath.

// Within one unit in the last place: 2^k exp(r), with Taylor's series for |r| <= log(2) / 2.
__attribute__((always_inline)) doubleN expN(doubleN x) {
  const double rounder = 0x1.8p52 + 1023;  // adding it leaves a whole number's biased exponent in the low bits
  const doubleN clamped = x < -746 ? (doubleN)0 : x > 710 ? (doubleN)710 : x;
  const doubleN k = fma(clamped, (doubleN)M_LOG2E, (doubleN)rounder) - rounder;
  const doubleN r = fma(k, (doubleN)-0x1.abc9e3b39803fp-56, fma(k, (doubleN)-M_LN2, clamped));
  const doubleN square = r * r;
  doubleN even = INVERSE_FACTORIALS[12];
  doubleN odd = INVERSE_FACTORIALS[13];
#pragma unroll
  for (int n = 10; n >= 2; n -= 2) {
    even = fma(even, square, (doubleN)INVERSE_FACTORIALS[n]);
    odd = fma(odd, square, (doubleN)INVERSE_FACTORIALS[n + 1]);
  }
  // In two factors, since 2^k itself may be out of range.
  const doubleN first = fma(k, (doubleN)0.5, (doubleN)rounder);
  const doubleN second = k - (first - rounder) + rounder;
  const doubleN scaled = (1 + fma(square, fma(odd, r, even), r)) * as_doubleN(as_ulongN(first) << 52);
  return x < -746 ? (doubleN)0 : scaled * as_doubleN(as_ulongN(second) << 52);
}

// PoCL rounds with a dozen instructions.
#if X86_VECTOR_BITS > 0
#define ROUND_LANES(function, x, way)                                                                    \
  FOR_EACH_REGISTER(k, 4) LANE(double4, x, k) = __builtin_ia32_roundpd256(LANE(double4, x, k), 8 | way); \
  return x
#else
#define ROUND_LANES(function, x, way) return function(x)
#endif

doubleN rintN(doubleN x) { ROUND_LANES(rint, x, 0); }
doubleN floorN(doubleN x) { ROUND_LANES(floor, x, 1); }
doubleN ceilN(doubleN x) { ROUND_LANES(ceil, x, 2); }
doubleN truncN(doubleN x) { ROUND_LANES(trunc, x, 3); }

// PoCL's never ends for some vectors. A quotient under 2^52 is right or one too large, and its residual is exact.
doubleN fmodN(doubleN x, doubleN y) {
  const doubleN size = fabs(x), modulus = fabs(y), quotient = truncN(size / modulus);
  const doubleN residual = fma(-quotient, modulus, size);
  doubleN rest = size < modulus ? x : copysign(residual < 0 ? residual + modulus : residual, x);
  FOR_EACH_LANE(quotient >= 0x1p52 && isfinite(x) && y != 0) {
    LANE(double, rest, part) = fmod(LANE(double, x, part), LANE(double, y, part));
  }
  return isnan(x) ? x : isnan(y) ? y : isinf(x) || y == 0 ? (doubleN)NAN : rest;
}

// No CPU divides vectors of integers. The rounded quotient of two ints cannot reach a whole number that the true one
// does not.
intN quotientN(intN x, intN y) { return convert_intN(convert_doubleN(x) / convert_doubleN(max(y, (intN)1))); }
intN remainderN(intN x, intN y) { return x - quotientN(x, y) * max(y, (intN)1); }

// The upper half of the product of 64 bits and an int, in two widening multiplications.
intN scale_bitsN(longN bits, intN n) {
  const ulongN factor = convert_ulongN(as_uintN(n));
  return convert_intN(((as_ulongN(bits) >> 32) * factor + ((as_ulongN(bits) & 0xFFFFFFFFUL) * factor >> 32)) >> 32);
}

__attribute__((always_inline)) doubleN nm_polynomialN(doubleN x, __constant double* coefficients, int count) {
  doubleN sum = coefficients[count - 1];
#pragma unroll
  for (int k = count - 2; k >= 0; --k) sum = fma(sum, x, (doubleN)coefficients[k]);
  return sum;
}

__attribute__((always_inline)) doubleN nm_logN(doubleN x) {
  const ulongN biased_twos = (as_ulongN(x) + (as_ulong(1.0) - (as_ulong(M_SQRT1_2) >> 32 << 32))) >> 52;
  const doubleN f = as_doubleN(as_ulongN(x) - (biased_twos << 52) + as_ulong(1.0)) - 1;
  const doubleN square = f * f;
  doubleN even = NM_LOG[18];
  doubleN odd = NM_LOG[19];
#pragma unroll
  for (int k = 16; k >= 0; k -= 2) {
    even = fma(even, square, (doubleN)NM_LOG[k]);
    odd = fma(odd, square, (doubleN)NM_LOG[k + 1]);
  }
  const doubleN twos = as_doubleN(biased_twos | as_ulong(0x1p52)) - (0x1p52 + 1023);
  return fma(twos, (doubleN)M_LN2, fma(square, fma(odd, f, even), f));
}

// Within two units in the last place. The second term gives back what rounding took from 1 + x.
__attribute__((always_inline)) doubleN log1pN(doubleN x) {
  const doubleN sum = 1 + x;
  const doubleN edge = x == -1 ? (doubleN)-INFINITY : x < -1 ? (doubleN)NAN : x;
  return x > -1 && x < INFINITY && sum != 1 ? nm_logN(sum) + (x - (sum - 1)) / sum : edge;
}

// The functions of powers.cl, as loops that the compiler turns into vector code.
#define EACH_LANE(value)                                                                                     \
  double lanes[VECTOR_WIDTH];                                                                                \
  _Pragma("clang loop vectorize_width(VECTOR_WIDTH) unroll(disable)") for (int k = 0; k < VECTOR_WIDTH; ++k) \
      lanes[k] = value;                                                                                      \
  return vloadN(0, lanes)

doubleN nm_rounded_log_N(doubleN x) { EACH_LANE(nm_rounded_log(LANE(double, x, k))); }
doubleN nm_rounded_log2_N(doubleN x) { EACH_LANE(nm_rounded_log2(LANE(double, x, k))); }
doubleN nm_rounded_log10_N(doubleN x) { EACH_LANE(nm_rounded_log10(LANE(double, x, k))); }

doubleN nm_rounded_pow_N(doubleN x, doubleN y) { EACH_LANE(nm_inline_pow(LANE(double, x, k), LANE(double, y, k))); }

// With one exponent for all lanes. A product and a square root are rounded once too.
__attribute__((always_inline)) doubleN nm_rounded_pow_of_N(doubleN x, double y) {
  return y == 2 ? x * x : y == 0.5 ? (x == -INFINITY ? -x : sqrt(x + 0.0)) : nm_rounded_pow_N(x, y);
}
