// The sampler's inner loop: the weighted sum of GLM_LOSS over the observations, at one point.
//
// The observations come in blocks of GLM_LANES, which is 1 on a GPU. A block holds their linear predictors at the mode,
// responses and weights, then GLM_WIDTH columns of the design. Padding has weight 0. One glm_real spans a block on a
// device; on the host it takes GLM_PARTS, in loops that the compiler vectorises. Private arrays have room for GLM_ROOM
// axes.
//
// A caller's loss is not compiled in. The block then ends with GLM_TANGENTS heights and slopes, and the highest tangent
// stands in for it (src/glm/tangents.hpp). Otherwise GLM_TANGENTS is 0.
//
// With many observations on a GPU, a work-group of GLM_TEAM items shares each face or candidate. All of them do the
// same, except that each takes its own observation of a block. Otherwise GLM_TEAM is 1.

#define GLM_PARTS (int)(GLM_LANES * sizeof(double) / sizeof(glm_real))
#define GLM_STRIDE (GLM_PARTS * GLM_TEAM)
#define GLM_EACH_PART for (int part = 0; part < GLM_PARTS; ++part)

double glm_sum_lanes(const glm_real* parts) {
  double sum = 0;
  for (int lane = 0; lane < GLM_LANES; ++lane) sum += ((const double*)parts)[lane];
  return sum;
}

glm_term glm_highest_tangent(__global const glm_real* table, glm_real eta) {
  glm_term term = {(glm_real)(-DBL_MAX), (glm_real)0, (glm_real)0};
  for (int k = 0; k < GLM_TANGENTS; ++k, table += 2 * GLM_STRIDE) {
    const glm_real value = fma(table[GLM_STRIDE], eta, table[0]);
    term.slope = value > term.value ? table[GLM_STRIDE] : term.slope;
    term.value = value > term.value ? value : term.value;
  }
  return term;
}

double glm_likelihood(__global const double* rows, int blocks, const double* point, double* gradient,
                      int wants_gradient) {
  // Arrays that only unrolled loops touch stay in a GPU's registers.
  double at[GLM_ROOM];
  glm_real slopes[GLM_ROOM][GLM_PARTS];
  glm_real values[GLM_PARTS];
  GLM_EACH_PART values[part] = 0;
  GLM_UNROLL_AXES for (int j = 0; j < GLM_WIDTH; ++j) {
    at[j] = point[j];
    GLM_EACH_PART slopes[j][part] = 0;
  }

  __global const glm_real* block = (__global const glm_real*)rows + GLM_MEMBER;
  for (; blocks > 0; --blocks, block += (3 + GLM_WIDTH + 2 * GLM_TANGENTS) * GLM_STRIDE) {
    __global const glm_real* design = block + 3 * GLM_STRIDE;
    glm_real eta[GLM_PARTS];
    glm_real slope[GLM_PARTS];
    GLM_UNROLL GLM_EACH_PART eta[part] = block[part];
    GLM_UNROLL_AXES for (int j = 0; j < GLM_WIDTH; ++j) {
      GLM_UNROLL GLM_EACH_PART eta[part] = fma(design[j * GLM_STRIDE + part], (glm_real)at[j], eta[part]);
    }
    GLM_EACH_PART {
      const glm_term term = GLM_TANGENTS > 0 ? glm_highest_tangent(design + GLM_WIDTH * GLM_STRIDE + part, eta[part])
                                             : GLM_LOSS(eta[part], block[GLM_STRIDE + part]);
      const glm_real weight = block[2 * GLM_STRIDE + part];
      values[part] = fma(weight, term.value, values[part]);
      slope[part] = weight * term.slope;
    }
    if (!wants_gradient) continue;
    GLM_UNROLL_AXES for (int j = 0; j < GLM_WIDTH; ++j) {
      GLM_UNROLL GLM_EACH_PART slopes[j][part] = fma(design[j * GLM_STRIDE + part], slope[part], slopes[j][part]);
    }
  }

  if (wants_gradient) {
    GLM_UNROLL_AXES for (int j = 0; j < GLM_WIDTH; ++j) gradient[j] = glm_sum_lanes(slopes[j]);
  }
  return glm_sum_lanes(values);
}
