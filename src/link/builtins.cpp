#include "link/builtins.hpp"

#include <algorithm>

#include "link/text.hpp"

namespace clstats::link {
namespace {

/// A pattern that ends in * is a prefix.
bool matches(std::string_view name, std::span<const std::string_view> patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

}  // namespace

std::span<const std::string_view> builtin_functions() {
  static const auto names = split(
      "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi barrier "
      "bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 exp2 "
      "expm1 fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp get_global_id "
      "get_global_offset get_global_size get_group_id get_local_id get_local_size get_num_groups get_work_dim hadd "
      "hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal "
      "isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi "
      "mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr "
      "prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle "
      "shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample "
      "wait_group_events write_mem_fence",
      ' ');
  return names;
}

bool is_builtin(std::string_view name) {
  static const auto others = split(
      "__* _Pragma _Static_assert _Generic _Alignof asm case do else for if return sizeof switch typeof vec_step while "
      "kernel_exec bool char uchar short ushort "
      "int uint long ulong half float double void signed unsigned const volatile size_t double2 double3 double4 "
      "double8 double16 float2 float3 float4 float8 float16 int2 int3 int4 int8 int16 as_* convert_* vload* vstore* "
      "atom_* atomic_* ATOMIC_* native_* half_* async_work_group_* work_group_* sub_group_* get_sub_group_* "
      "get_num_sub_groups get_max_sub_group_size get_enqueued_* get_global_linear_id get_local_linear_id get_image_* "
      "read_image* write_image* bitfield_* bit_reverse dot_* amd_* arm_* intel_* qcom_* CL_* CLK_* DBL_* FLT_* "
      "CHAR_BIT INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX HUGE_VAL INFINITY MAXFLOAT NAN NULL true false "
      "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2",
      ' ');
  return matches(name, builtin_functions()) || matches(name, others);
}

bool is_notable_builtin(std::string_view name) {
  static const auto notable = split(
      "lgamma lgammaf tgamma tgammaf erf erff erfc erfcf hypot hypotf remainder remainderf remquo j0 j1 y0 y1 printf "
      "get_work_dim get_global_id get_global_offset get_global_size get_group_id get_local_id get_local_size "
      "get_num_groups barrier mem_fence read_mem_fence write_mem_fence atom_* atomic_* vload* vstore* "
      "async_work_group_* wait_group_events prefetch",
      ' ');
  return matches(name, notable);
}

bool depends_on_groups(std::string_view name) {
  static const auto names = split(
      "get_group_id get_local_* get_num_* get_enqueued_* "
      "get_sub_group_* barrier work_group_* sub_group_* intel_sub_group_* async_work_group_* local __local asm __asm*",
      ' ');
  return matches(name, names);
}

}  // namespace clstats::link
