// The envelope along one axis of one face: exp(-slope x - x^2 / 2) between two limits.
//
// Far out in the normal's tail, or between close limits, a difference of normal probabilities loses the digits that a
// badly scaled model needs. There the curve is nearly an exponential, so the envelope is its tangent at the higher end,
// which is at most 1 part in 1,000 heavier.

typedef struct {
  double sign;          // -1 if the axis was mirrored, so that the density is higher at `start` than at the other end
  double start, slope;  // after mirroring
  double width;
  int is_exponential;
  double beyond, inside;  // the probability past the far end, and between the ends
  double log_mass;
} glm_slab;

GLM_OUT_OF_LINE glm_slab glm_slab_of(double low, double high, double slope) {
  const int mirrored = low + high + 2 * slope < 0;
  const double width = high - low;
  glm_slab slab = {mirrored ? -1.0 : 1.0, mirrored ? -high : low, mirrored ? -slope : slope, width, 0, 0, 0, 0};
  const double rate = slab.start + slab.slope;
  slab.is_exponential = rate > 32 || width < 1.0 / 32;
  if (slab.is_exponential) {
    slab.inside = -expm1(-rate * width);
    const double length = fabs(slab.inside) < 0x1p-60 ? width : slab.inside / rate;
    slab.log_mass = log(length) - slab.start * (slab.slope + 0.5 * slab.start);
  } else {
    const double end = (mirrored ? -low : high) + slab.slope;
    slab.beyond = end < 40 ? nm_normal_cdf(-end, 0) : 0.0;
    slab.inside = (rate > -40 ? nm_normal_cdf(-rate, 0) : 1.0) - slab.beyond;
    slab.log_mass = nm_log(slab.inside) + NM_LOG_SQRT_2PI + 0.5 * slope * slope;
  }
  return slab;
}

// The point at the quantile `unit`. Adds to `slack` the logarithm of the envelope's excess over the curve there.
GLM_OUT_OF_LINE double glm_slab_draw(glm_slab slab, double unit, double* slack) {
  if (!slab.is_exponential) {
    const double tail = fmin(fma(unit, slab.inside, slab.beyond), 1 - 0x1p-53);
    return slab.sign * (-nm_normal_from_unit(tail) - slab.slope);
  }
  const double rate = slab.start + slab.slope;
  const double step = fabs(slab.inside) < 0x1p-60 ? unit * slab.width : -log1p(-unit * slab.inside) / rate;
  *slack += 0.5 * step * step;
  return slab.sign * (slab.start + step);
}

double glm_slab_mean(glm_slab slab) {
  const double rate = slab.start + slab.slope;
  if (!slab.is_exponential) {
    const double end = isinf(slab.width) ? slab.width : rate + slab.width;
    const double drop = NM_INV_SQRT_2PI * (exp(-0.5 * rate * rate) - exp(-0.5 * end * end));
    return slab.sign * (drop / slab.inside - slab.slope);
  }
  const double fall = rate * slab.width;
  const double step = fall < 1e-3 ? slab.width / 2 : 1 / rate - (fall > 40 ? 0.0 : slab.width / expm1(fall));
  return slab.sign * (slab.start + step);
}
