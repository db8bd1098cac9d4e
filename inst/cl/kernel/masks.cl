// Masks, and memory under a mask, for vector code; see src/codegen/divergence.hpp. A mask has -1 in each active lane,
// and at least one of those. Inactive lanes must not touch memory, since their indices may be anything.
//
// OpenCL C has no masked access, and PoCL tests a mask lane by lane. So on x86 these name the instructions.

#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(__AVX512DQ__) && defined(__AVX512VL__) && VECTOR_WIDTH != 4
#define X86_VECTOR_BITS 512
#elif defined(POCL_DEVICE_ADDRESS_BITS) && defined(__AVX2__)
#define X86_VECTOR_BITS 256
#else
#define X86_VECTOR_BITS 0
#endif

// The head of a loop over the registers, of so many lanes each, that a vector takes.
#define FOR_EACH_REGISTER(k, lanes) _Pragma("unroll") for (int k = 0; k < VECTOR_WIDTH / (lanes); ++k)

longN lanes_below(int count) { return convert_longN(LANE_NUMBERS < count); }

// A bit for each active lane.
__attribute__((always_inline)) uint lane_bits(longN mask) {
  uint bits = 0;
#if X86_VECTOR_BITS == 512
  FOR_EACH_REGISTER(k, 8) bits |= __builtin_ia32_cvtq2mask512(LANE(long8, mask, k)) << 8 * k;
#elif X86_VECTOR_BITS == 256
  FOR_EACH_REGISTER(k, 4) bits |= __builtin_ia32_movmskpd256(as_double4(LANE(long4, mask, k))) << 4 * k;
#else
  const longN own = mask & convert_longN((intN)1 << LANE_NUMBERS);
  long2 both = 0;
  FOR_EACH_REGISTER(k, 2) both |= LANE(long2, own, k);
  bits = both.x | both.y;
#endif
  return bits;
}

bool any_lane(longN mask) { return lane_bits(mask) != 0; }
bool all_lanes(longN mask) { return lane_bits(mask) == (1 << VECTOR_WIDTH) - 1; }

int lowest_bit(uint bits) { return popcount(~bits & (bits - 1)); }
int first_lane(longN mask) { return lowest_bit(lane_bits(mask)); }

// The head of a loop in which `part` is each active lane in order.
#define FOR_EACH_LANE(mask) for (uint bits = lane_bits(mask), part; part = lowest_bit(bits), bits; bits &= bits - 1)

// Of the active lanes, and at least 0.
int greatest_lane(intN x, longN mask) {
  const intN active = x & convert_intN(mask);
  int4 four = 0;
  FOR_EACH_REGISTER(k, 4) four = max(four, LANE(int4, active, k));
  const int2 two = max(four.lo, four.hi);
  return max(two.x, two.y);
}

// Indices that every lane may read at. Of an input, even the first value may not be there.
longN safe_index(longN index, longN mask) { return mask ? index : (longN)(LANE(long, index, first_lane(mask))); }

// Volatile, so that they stay plain loads. The gather instructions are no faster, and on many CPUs far slower.
doubleN gather_double(volatile global const double* array, longN at) { return GATHER(doubleN, array, at); }
intN gather_int(volatile global const int* array, longN at) { return GATHER(intN, array, at); }

// Neighbouring values, from `first` on.
__attribute__((always_inline)) doubleN load_double(global const double* first, longN mask) {
  doubleN values;
#if X86_VECTOR_BITS == 512
  FOR_EACH_REGISTER(k, 8) {
    LANE(double8, values, k) =
        __builtin_ia32_loadupd512_mask(first + 8 * k, (double8)0, __builtin_ia32_cvtq2mask512(LANE(long8, mask, k)));
  }
#elif X86_VECTOR_BITS == 256
  FOR_EACH_REGISTER(k, 4) {
    LANE(double4, values, k) = __builtin_ia32_maskloadpd256((global const void*)(first + 4 * k), LANE(long4, mask, k));
  }
#else
  values = all_lanes(mask) ? vloadN(0, first) : gather_double(first, safe_index(convert_longN(LANE_NUMBERS), mask));
#endif
  return values;
}

__attribute__((always_inline)) intN load_int(global const int* first, longN mask) {
#if X86_VECTOR_BITS == 512 && VECTOR_WIDTH == 16
  return __builtin_ia32_loaddqusi512_mask((global const void*)first, (intN)0, lane_bits(mask));
#elif X86_VECTOR_BITS == 512
  return __builtin_ia32_loaddqusi256_mask((global const void*)first, (intN)0, lane_bits(mask));
#elif X86_VECTOR_BITS == 256 && VECTOR_WIDTH == 8
  return __builtin_ia32_maskloadd256((global const void*)first, convert_intN(mask));
#elif X86_VECTOR_BITS == 256 && VECTOR_WIDTH == 4
  return __builtin_ia32_maskloadd((global const void*)first, convert_intN(mask));
#else
  return all_lanes(mask) ? vloadN(0, first) : gather_int(first, safe_index(convert_longN(LANE_NUMBERS), mask));
#endif
}

// Whether the first lane is active, and the other active lanes' indices go up from its own by `step`.
bool has_step(intN index, int step, longN mask) {
  const longN is_off = convert_longN(index - step * LANE_NUMBERS != index.s0);
  return !any_lane(mask ? is_off : lanes_below(1));
}

#define SCATTER(type, array, index, values, mask)                                   \
  do {                                                                              \
    const longN places = index;                                                     \
    const type##N items = values;                                                   \
    FOR_EACH_LANE(mask)(array)[LANE(long, places, part)] = LANE(type, items, part); \
  } while (0)

#define STORE(type, first, values, mask)                               \
  do {                                                                 \
    if (all_lanes(mask)) {                                             \
      vstoreN(values, 0, first);                                       \
    } else {                                                           \
      SCATTER(type, first, convert_longN(LANE_NUMBERS), values, mask); \
    }                                                                  \
  } while (0)
