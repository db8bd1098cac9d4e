// The functions that the losses need, with no branch and for glm_real. Those in nmath take only scalars.

// Taylor series of (exp(x) - 1) / x in x, and of atanh(v) / v in v^2.
// clang-format off
__constant double GLM_EXPREL[13] = {1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                                    1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
__constant double GLM_ATANH[10] = {1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17,
                                   1.0 / 19};
// clang-format on

// Alternate terms make two chains, which a CPU can overlap.
glm_real glm_polynomial(glm_real x, __constant double* coefficients, int count) {
  const glm_real square = x * x;
  glm_real chains[2];
  GLM_UNROLL for (int k = count - 1; k >= 0; --k) {
    const glm_real coefficient = coefficients[k];
    chains[k % 2] = k >= count - 2 ? coefficient : fma(chains[k % 2], square, coefficient);
  }
  return fma(chains[1], x, chains[0]);
}

// (exp(x) - 1) / x for |x| <= log(2) / 2.
glm_real glm_exprel(glm_real x) { return glm_polynomial(x, GLM_EXPREL, 13); }

// exp(x), but 0 below -708 and infinite above 709.
glm_real glm_exp(glm_real x) {
  const glm_real shifted = x * M_LOG2E + 0x1.8p52;  // its low word is the power of two
  const glm_real twos = shifted - 0x1.8p52;
  const glm_real rest = (x - twos * 0x1.62e42feep-1) - twos * 1.9082149292705877e-10;
  const glm_real mantissa = fma(rest, glm_exprel(rest), (glm_real)1);
  const glm_real value = GLM_VECTOR(as_double)(GLM_VECTOR(as_ulong)(mantissa) + (GLM_VECTOR(as_ulong)(shifted) << 52));
  return x < -708 ? 0.0 : x > 709 ? (double)INFINITY : value;
}

// The logarithm of a positive number that is neither subnormal nor infinite.
glm_real glm_log(glm_real x) {
  const GLM_VECTOR(ulong) bits = GLM_VECTOR(as_ulong)(x);
  const GLM_VECTOR(ulong) exponent = (bits + (as_ulong(1.0) - as_ulong(M_SQRT1_2))) >> 52;
  const glm_real twos = GLM_VECTOR(as_double)(exponent | as_ulong(0x1p52)) - (0x1p52 + 1023);
  const glm_real f = GLM_VECTOR(as_double)(bits + as_ulong(1.0) - (exponent << 52)) - 1;
  const glm_real v = f / (2 + f);
  return fma(twos, (glm_real)M_LN2, 2 * v * glm_polynomial(v * v, GLM_ATANH, 10));
}

// log(1 + x) for -3/4 <= x <= 1. The second term restores the digits that the sum rounds off.
glm_real glm_log1p(glm_real x) {
  const glm_real sum = 1 + x;
  return glm_log(sum) + (x - (sum - 1));
}

// exp(z^2 / 2) times the normal tail beyond z, for 0 <= z < 2^64.
glm_real glm_mills(glm_real z) { return glm_polynomial(z, NM_MILLS_ABOVE, 11) / glm_polynomial(z, NM_MILLS_BELOW, 12); }
