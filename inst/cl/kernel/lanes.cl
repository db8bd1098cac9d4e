// The types of vector code, and all that depends on their width. VECTOR_WIDTH is 4, 8 or 16; see
// src/codegen/schedule.hpp. A name that ends in N is the form for that many lanes.

#if VECTOR_WIDTH == 4
#define WITH_WIDTH(name, suffix) name##4##suffix
#define LANE_NUMBERS ((int4)(0, 1, 2, 3))
#define GATHER(vector, array, at) ((vector)(array[at.s0], array[at.s1], array[at.s2], array[at.s3]))
// The lanes that are left when some move out at the end, and the order that interleaves two halves.
#define BUT_LAST_1(x) x.s012
#define BUT_LAST_2(x) x.lo
#define INTERLEAVED(x) x.s0213
#elif VECTOR_WIDTH == 8
#define WITH_WIDTH(name, suffix) name##8##suffix
#define LANE_NUMBERS ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define GATHER(vector, array, at)                                                                             \
  ((vector)(array[at.s0], array[at.s1], array[at.s2], array[at.s3], array[at.s4], array[at.s5], array[at.s6], \
            array[at.s7]))
#define BUT_LAST_1(x) x.lo, x.s456
#define BUT_LAST_2(x) x.lo, x.s45
#define BUT_LAST_4(x) x.lo
#define INTERLEAVED(x) x.s04152637
#else
#define WITH_WIDTH(name, suffix) name##16##suffix
#define LANE_NUMBERS ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define GATHER(vector, array, at)                                                                             \
  ((vector)(array[at.s0], array[at.s1], array[at.s2], array[at.s3], array[at.s4], array[at.s5], array[at.s6], \
            array[at.s7], array[at.s8], array[at.s9], array[at.sa], array[at.sb], array[at.sc], array[at.sd], \
            array[at.se], array[at.sf]))
#define BUT_LAST_1(x) x.lo, x.s89ab, x.scde
#define BUT_LAST_2(x) x.lo, x.s89ab, x.scd
#define BUT_LAST_4(x) x.lo, x.s89ab
#define BUT_LAST_8(x) x.lo
#define INTERLEAVED(x) x.s08192a3b4c5d6e7f
#endif

typedef WITH_WIDTH(double, ) doubleN;
typedef WITH_WIDTH(long, ) longN;
typedef WITH_WIDTH(ulong, ) ulongN;
typedef WITH_WIDTH(int, ) intN;
typedef WITH_WIDTH(uint, ) uintN;

#define as_doubleN WITH_WIDTH(as_double, )
#define as_longN WITH_WIDTH(as_long, )
#define as_ulongN WITH_WIDTH(as_ulong, )
#define as_intN WITH_WIDTH(as_int, )
#define as_uintN WITH_WIDTH(as_uint, )
#define convert_doubleN WITH_WIDTH(convert_double, )
#define convert_longN WITH_WIDTH(convert_long, )
#define convert_ulongN WITH_WIDTH(convert_ulong, )
#define convert_intN WITH_WIDTH(convert_int, )
#define convert_intN_sat WITH_WIDTH(convert_int, _sat)
#define vloadN WITH_WIDTH(vload, )
#define vstoreN WITH_WIDTH(vstore, )

#define LANE(type, vector, part) (((type*)&(vector))[part])
