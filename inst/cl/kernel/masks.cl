// Masks, and memory under a mask, for vector code; see src/codegen/divergence.hpp. A mask has -1 in each active lane,
// and at least one of those. Inactive lanes must not touch memory, since their indices may be anything.
//
// OpenCL C has no masked access, and PoCL tests a mask lane by lane. So on x86 these name the instructions.

#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define X86_VECTOR_BITS 512
#elif defined(POCL_DEVICE_ADDRESS_BITS) && defined(__AVX2__)
#define X86_VECTOR_BITS 256
#else
#define X86_VECTOR_BITS 0
#endif

#define LANE_NUMBERS ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define LANE(type, vector, part) (((type*)&(vector))[part])

long8 lanes_below(int count) { return convert_long8(LANE_NUMBERS < count); }

// A bit for each active lane.
__attribute__((always_inline)) uint lane_bits(long8 mask) {
#if X86_VECTOR_BITS == 512
  return __builtin_ia32_cvtq2mask512(mask);
#elif X86_VECTOR_BITS == 256
  return __builtin_ia32_movmskpd256(as_double4(mask.lo)) | __builtin_ia32_movmskpd256(as_double4(mask.hi)) << 4;
#else
  const long4 halves = (mask.lo & (long4)(1, 2, 4, 8)) | (mask.hi & (long4)(16, 32, 64, 128));
  const long2 quarters = halves.lo | halves.hi;
  return quarters.x | quarters.y;
#endif
}

bool any_lane(long8 mask) { return lane_bits(mask) != 0; }
bool all_lanes(long8 mask) { return lane_bits(mask) == 0xFF; }

int lowest_bit(uint bits) { return popcount(~bits & (bits - 1)); }
int first_lane(long8 mask) { return lowest_bit(lane_bits(mask)); }

// The head of a loop in which `part` is each active lane in order.
#define FOR_EACH_LANE(mask) for (uint bits = lane_bits(mask), part; part = lowest_bit(bits), bits; bits &= bits - 1)

// Of the active lanes, and at least 0.
int greatest_lane(int8 x, long8 mask) {
  const int8 active = x & convert_int8(mask);
  const int4 halves = max(max(active.lo, active.hi), 0);
  const int2 quarters = max(halves.lo, halves.hi);
  return max(quarters.x, quarters.y);
}

// Indices that every lane may read at. Of an input, even the first value may not be there.
long8 safe_index(long8 index, long8 mask) { return mask ? index : (long8)(LANE(long, index, first_lane(mask))); }

#define GATHER(vector, array, at)                                                                             \
  ((vector)(array[at.s0], array[at.s1], array[at.s2], array[at.s3], array[at.s4], array[at.s5], array[at.s6], \
            array[at.s7]))

// Volatile, so that they stay plain loads. The gather instructions are no faster, and on many CPUs far slower.
double8 gather_double(volatile global const double* array, long8 at) { return GATHER(double8, array, at); }
int8 gather_int(volatile global const int* array, long8 at) { return GATHER(int8, array, at); }

// Neighbouring values, from `first` on.
__attribute__((always_inline)) double8 load_double(global const double* first, long8 mask) {
#if X86_VECTOR_BITS == 512
  return __builtin_ia32_loadupd512_mask(first, (double8)0, lane_bits(mask));
#elif X86_VECTOR_BITS == 256
  return (double8)(as_double4(__builtin_ia32_maskloadpd256((global const void*)first, mask.lo)),
                   as_double4(__builtin_ia32_maskloadpd256((global const void*)(first + 4), mask.hi)));
#else
  return all_lanes(mask) ? vload8(0, first) : gather_double(first, safe_index(convert_long8(LANE_NUMBERS), mask));
#endif
}

__attribute__((always_inline)) int8 load_int(global const int* first, long8 mask) {
#if X86_VECTOR_BITS == 512
  return __builtin_ia32_loaddqusi256_mask((global const void*)first, (int8)0, lane_bits(mask));
#elif X86_VECTOR_BITS == 256
  return __builtin_ia32_maskloadd256((global const void*)first, convert_int8(mask));
#else
  return all_lanes(mask) ? vload8(0, first) : gather_int(first, safe_index(convert_long8(LANE_NUMBERS), mask));
#endif
}

// Whether the first lane is active, and the other active lanes' indices go up from its own by `step`.
bool has_step(int8 index, int step, long8 mask) {
  const long8 is_off = convert_long8(index - step * LANE_NUMBERS != index.s0);
  return !any_lane(mask ? is_off : (long8)(-1, 0, 0, 0, 0, 0, 0, 0));
}

#define SCATTER(type, array, index, values, mask)                                   \
  do {                                                                              \
    const long8 places = index;                                                     \
    const type##8 items = values;                                                   \
    FOR_EACH_LANE(mask)(array)[LANE(long, places, part)] = LANE(type, items, part); \
  } while (0)

#define STORE(type, first, values, mask)                               \
  do {                                                                 \
    if (all_lanes(mask)) {                                             \
      vstore8(values, 0, first);                                       \
    } else {                                                           \
      SCATTER(type, first, convert_long8(LANE_NUMBERS), values, mask); \
    }                                                                  \
  } while (0)
