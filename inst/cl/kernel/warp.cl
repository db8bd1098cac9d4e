// Instructions of NVIDIA's cards, which all 32 lanes of a warp must give together. This is the only code that is
// particular to a vendor, and every use has a portable form through local memory.

#define WARP 32

// NVIDIA's barrier() needs a warp's lanes to come to it in step, and in a large kernel its compiler does not always see
// to that. The device is then lost. This one lets them come in any order.
#define unaligned_barrier() __asm__ volatile("barrier.sync 0;" ::: "memory")

// The value that another lane holds.

#if HAS_SHUFFLES
int shuffle_int(int x, int source) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(x) : "r"(source));
  return x;
}
#else
int shuffle_int(int x, int source) { return x; }
#endif

long shuffle_long(long x, int source) {
  return as_long((int2)(shuffle_int(as_int2(x).x, source), shuffle_int(as_int2(x).y, source)));
}

double shuffle_double(double x, int source) { return as_double(shuffle_long(as_long(x), source)); }

// Lanes are combined in rounds, whose `reach` doubles from 1. At a whole warp, each warp's first lane passes its total
// through local memory, and the rounds go on among those.
int shuffle_partner(int lane, int reach) { return lane ^ (reach < WARP ? reach : reach / WARP); }

// Adds the product of an 8 by 4 matrix and a 4 by 8 one to an 8 by 8 one. With g = lane / 4 and t = lane % 4, a lane
// holds a[g, t], b[t, g], and the sums [g, 2 t] and [g, 2 t + 1].
#if HAS_MATRIX_UNITS
double2 warp_multiply_add(double a, double b, double2 sums) {
  double first = sums.x, second = sums.y;
  __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(first), "+d"(second)
                   : "d"(a), "d"(b));
  return (double2)(first, second);
}
#endif

// Two of those with the same b. From compute capability 9 on, one instruction makes both in the time of one.
#if HAS_MATRIX_UNITS
double4 warp_multiply_add_two(double first_a, double second_a, double b, double4 sums) {
#if HAS_TALL_MATRIX_UNITS
  double x = sums.x, y = sums.y, z = sums.z, w = sums.w;
  __asm__ volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(x), "+d"(y), "+d"(z), "+d"(w)
      : "d"(first_a), "d"(second_a), "d"(b));
  return (double4)(x, y, z, w);
#else
  return (double4)(warp_multiply_add(first_a, b, sums.lo), warp_multiply_add(second_a, b, sums.hi));
#endif
}
#endif
