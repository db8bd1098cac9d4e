// inst/cl/glm compiled as C++, and the threads that run it.

// Without these, GCC keeps the losses' selections as branches, and cannot vectorise them.
#ifndef __clang__
#pragma GCC optimize("no-trapping-math", "no-thread-jumps")
#endif

#include <algorithm>

#include "glm/grid.hpp"
#include "glm/machine.hpp"
#include "glm/opencl_c.hpp"
#include "glm/threads.hpp"
#include "runtime/system.hpp"

// Hidden, so that a shared library may inline these functions.
#pragma GCC visibility push(hidden)

namespace clstats::glm::source {

using namespace nmath;
using std::min;

#define GLM_WIDTH width
#define GLM_ROOM kMaxAxes
#define GLM_LANES kCpuLanes
#define __local  // NOLINT(readability-identifier-naming): OpenCL's name.
#define GLM_TEAM 1
#define GLM_MEMBER 0
#define GLM_UNROLL_AXES
#define GLM_UNROLL _Pragma("GCC unroll 20")

// Baseline x86-64 has no fma instruction, and calls a function for each. So the hot code has a second copy that uses
// it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define GLM_OUT_OF_LINE [[gnu::flatten, gnu::target_clones("fma", "default")]]
#else
#define GLM_OUT_OF_LINE
#endif

#ifdef _WIN32
#define long std::int64_t  // OpenCL's has 64 bits, and that of Windows 32.
#endif

// clang-format off
#define noinline  // NOLINT(readability-identifier-naming): lets those copies take in what nmath keeps apart.
#include "../../inst/cl/nmath/philox.cl"
#include "../../inst/cl/nmath/coefficients.cl"
#include "../../inst/cl/nmath/conventions.cl"
#include "../../inst/cl/nmath/elementary.cl"
#include "../../inst/cl/nmath/normal.cl"
#undef noinline
#include "../../inst/cl/glm/lanewise.cl"
#include "../../inst/cl/glm/losses.cl"
#include "../../inst/cl/glm/slab.cl"
// clang-format on

/// The inner loop is compiled for each loss.
template <auto Loss, int Tangents = 0>
struct InnerLoop {
  int width;
#define GLM_LOSS Loss
#define GLM_TANGENTS Tangents
#include "../../inst/cl/glm/likelihood.cl"
#undef GLM_LOSS
};

/// The kernels are its member functions.
struct WorkItem {
  const Family* family;
  int width;
  std::int64_t id = 0;

  std::int64_t get_global_id(int /*dimension*/) const { return id; }
  static constexpr int CLK_LOCAL_MEM_FENCE = 0;  // NOLINT(readability-identifier-naming): OpenCL's name.
  static void barrier(int /*fence*/) {}
  static int atomic_inc(int* counter) { return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

  double glm_likelihood(const double* rows, int blocks, const double* point, double* gradient,
                        int wants_gradient) const {
    return family->likelihood(width, rows, blocks, point, gradient, wants_gradient);
  }

#define GLM_LOSS family->loss
// clang-format off
#include "../../inst/cl/glm/face.cl"
#include "../../inst/cl/glm/envelope.cl"
#include "../../inst/cl/glm/evaluator.cl"
#include "../../inst/cl/glm/chains.cl"
  // clang-format on
};

#undef long

}  // namespace clstats::glm::source

#pragma GCC visibility pop

namespace clstats::glm {
namespace {

template <auto Loss, class... Arguments>
[[gnu::flatten]] double plain_likelihood(int width, Arguments... arguments) {
  return source::InnerLoop<Loss>{width}.glm_likelihood(arguments...);
}

#ifdef __x86_64__
// On Windows, GCC spills wider vectors to a stack that it does not align for them (GCC bug 54412).
#if defined(_WIN32) && !defined(__clang__)
#define GLM_AVX2 "avx2,fma,prefer-vector-width=128"
#else
#define GLM_AVX2 "avx2,fma"
#endif

template <auto Loss, class... Arguments>
[[gnu::flatten, gnu::target(GLM_AVX2)]] double avx2_likelihood(int width, Arguments... arguments) {
  return source::InnerLoop<Loss>{width}.glm_likelihood(arguments...);
}

template <auto Loss>
[[gnu::flatten, gnu::target(GLM_AVX2)]] glm_term avx2_loss(double eta, double y) {
  return Loss(eta, y);
}
#endif

template <auto Loss>
Family family_row(const Response& response, std::string_view link, double (*start)(double), std::string_view loss) {
  Family family{&response, link, start, loss, Loss, plain_likelihood<Loss>};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    family.loss = avx2_loss<Loss>;
    family.likelihood = avx2_likelihood<Loss>;
  }
#endif
  return family;
}

template <class Parameter>
Parameter parameter_of(const Argument& argument) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(std::get<const Memory*>(argument)->on_host.get());
  } else {
    using Held = std::conditional_t<std::is_integral_v<Parameter> && sizeof(Parameter) == 8, std::int64_t, Parameter>;
    return std::get<Held>(argument);
  }
}

/// Runs a task's items from `first` up to `end`, on this thread.
using HostKernel = std::function<void(std::int64_t first, std::int64_t end)>;

template <class Long, class... Parameters>
HostKernel bind_task(void (source::WorkItem::*kernel)(Long, Long, Parameters...), const Task& task) {
  const auto parameters = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::tuple{parameter_of<Parameters>(task.arguments.at(Index))...};
  }
  (std::index_sequence_for<Parameters...>());
  return [kernel, parameters, &task](std::int64_t first, std::int64_t end) {
    for (source::WorkItem item{task.kernel.family, task.kernel.width}; item.id < end - first; ++item.id)
      std::apply([&](auto... values) { (item.*kernel)(first, end, values...); }, parameters);
  };
}

class HostMachine : public Machine {
 public:
  HostMachine()
      : Machine("host", {.lanes = kCpuLanes,
                         .width_multiple = 1,
                         .team = 1,
                         .parallel_items = runtime::thread_limit(),
                         .memory = std::size_t{1} << 30}) {}

  Memory allocate(std::size_t bytes) override { return {{}, std::unique_ptr<std::byte[]>(new std::byte[bytes])}; }

 private:
  void upload(const Memory& memory, std::span<const std::byte> from) override {
    std::ranges::copy(from, memory.on_host.get());
  }

  void download(const Memory& memory, std::size_t offset, std::span<std::byte> to) override {
    std::copy_n(memory.on_host.get() + offset, to.size(), to.begin());
  }

  int prepare(const Task& task) override {
#define GLM_BIND(function) \
  if (std::string_view(task.kernel.name) == #function) kernel_ = bind_task(&source::WorkItem::function, task)
    kernel_ = nullptr;
    GLM_BIND(glm_weigh_faces);
    GLM_BIND(glm_scan_level);
    GLM_BIND(glm_try_candidates);
    GLM_BIND(glm_draw_normals);
    GLM_BIND(glm_evaluate_terms);
    GLM_BIND(glm_expand_terms);
    GLM_BIND(glm_multiply);
    GLM_BIND(glm_sum_slices);
    GLM_BIND(glm_leap);
    GLM_BIND(glm_copy_chains);
    return 0;
  }

  void launch(const Task& task, std::int64_t first, std::int64_t end) override {
    constexpr double kChunkCost = 5e5;  // some times that of starting a thread
    in_chunks(first, end, static_cast<std::int64_t>(kChunkCost / task.item_cost) + 1, kernel_);
  }

  HostKernel kernel_;
};

}  // namespace

std::span<const Family> families() {
#define GLM_FAMILY(response, link, loss, start) \
  family_row<source::loss>(                     \
      response, link, [](double y) { return start; }, #loss)
  static const std::vector kFamilies{
      GLM_FAMILY(kGaussian, "identity", glm_gaussian, y),
      GLM_FAMILY(kBinomial, "logit", glm_logit, 2.2 * y - 1.1),
      GLM_FAMILY(kBinomial, "probit", glm_probit, 1.4 * y - 0.7),
      GLM_FAMILY(kBinomial, "cloglog", glm_cloglog, 1.6 * y - 1.25),
      GLM_FAMILY(kPoisson, "log", glm_poisson, std::log(y + 0.1)),
      GLM_FAMILY(kGamma, "log", glm_gamma, std::log(y)),
      GLM_FAMILY(kNegativeBinomial, "log", glm_logit, std::log((y + 1e-3) / (1.001 - y))),
  };
  return kFamilies;
}

const Family& tabulated_family() {
  static const Family kTabulated = [] {
    Family family = find_family(kGaussian.family, "");
    family.tangents = GLM_TABLE_SIZE;
    family.likelihood = [](int width, auto... arguments) {
      return source::InnerLoop<source::glm_gaussian, GLM_TABLE_SIZE>{width}.glm_likelihood(arguments...);
    };
    return family;
  }();
  return kTabulated;
}

std::unique_ptr<Machine> host_machine() { return std::make_unique<HostMachine>(); }

double slab_log_mass(double low, double high, double slope) { return source::glm_slab_of(low, high, slope).log_mass; }

}  // namespace clstats::glm
