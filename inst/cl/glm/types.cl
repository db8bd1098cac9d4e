// What the host and the GLM kernels both read.

// A double, or on a CPU device a vector of them that holds GLM_LANES observations.
typedef GLM_VECTOR(double) glm_real;

// One observation's loss, and its first two derivatives in the linear predictor.
typedef struct {
  glm_real value, slope, curvature;
} glm_term;

// What one item computes of a matrix product.
enum { GLM_TILE_ROWS = 4, GLM_TILE_COLUMNS = 8 };
// The same with matrix instructions: the side of a tile, and the work-items that share it.
enum { GLM_WIDE_TILE = 64, GLM_WIDE_TEAM = 128 };

// What a point's scale multiplies: the observations' weights, the prior's precision too, or a negative binomial's
// theta.
enum { GLM_SCALES_WEIGHTS, GLM_SCALES_EVERY_ROW, GLM_SCALES_THETA };

// One chain's steps. They are measured in units of `width`, which is 1 over the root of its mass.
typedef struct {
  double size, width;
  double stiffness;     // of the normal that is followed exactly: 1, or 0 for plain leapfrog steps
  double cosine, sine;  // of that flow
} glm_step;

enum { GLM_FIRST_STAGE, GLM_MIDDLE_STAGE, GLM_LAST_STAGE };

// The random streams after the candidates'.
enum { GLM_CONJUGATE_STREAM = 1, GLM_UNINFORMED_STREAM, GLM_MOMENTUM_STREAM };

// The tangents that stand in for a caller's loss, for each observation.
enum { GLM_TABLE_SIZE = 33 };

// One stretch of an axis, and the point whose tangent covers it.
typedef struct {
  double low, high, point;
  double log_mass;  // of that tangent over the stretch, with every other axis at the mode
} glm_piece;

typedef struct {
  double pull;  // the slope of the prior's exponent at the mode
  int first_piece, pieces;
} glm_axis;

// Each level of the tree of face weights sums 2^GLM_FAN_BITS entries of the one below.
enum { GLM_FAN_BITS = 8 };

// The record of an accepted candidate. With a loss higher by more than GLM_MARGIN, it would have been rejected. Its
// coordinates start at GLM_POSITION.
enum { GLM_NUMBER, GLM_BREACH, GLM_MARGIN, GLM_LOSS_TOTAL, GLM_POSITION };
