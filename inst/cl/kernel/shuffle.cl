// The value that another lane of the same warp holds. All 32 lanes must ask together. This is the only code that is
// particular to a vendor, and every use has a portable form through local memory.

#define WARP 32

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
// to every warp through local memory, and the rounds go on among those.
int shuffle_partner(int lane, int reach) { return lane ^ (reach < WARP ? reach : reach / WARP); }
