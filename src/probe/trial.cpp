#include "probe/trial.hpp"

#include <array>
#include <bit>
#include <clstats/error.hpp>
#include <cmath>
#include <limits>
#include <span>

#include "runtime/probe_protocol.hpp"

namespace clstats::runtime {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
/// R's NA is a NaN with 1954 in its low word.
constexpr std::uint64_t kNaBits = 0x7FF80000000007A2;
constexpr double kNa = std::bit_cast<double>(kNaBits);

/// `expression` must give `expected`. Its a and b come from memory, so that the compiler knows only the literals.
struct Check {
  const char* fault;
  const char* expression;
  double a, b, expected;
};

// The first would give zero in a narrower precision.
constexpr std::array kSingleChecks{Check{nullptr, "(a * a - 1) * b", 1 + 0x1p-11, 4, 0x1p-8 + 0x1p-20},
                                   Check{nullptr, "a * b + b", 1 + 0x1p-11, 4, 8 + 0x1p-9}};

constexpr std::array kDoubleChecks{
    Check{nullptr, "(a * a - 1) * b", 1 + 0x1p-26, 4, 0x1p-23 + 0x1p-50},
    Check{"loses NaN", "a * 0.0", kNaN, 0, kNaN},
    Check{"loses NaN", "a != a ? 1.0 : 0.0", kNaN, 0, 1},
    Check{"loses NaN", "!(a < b) && !(a >= b) && isnan(a) ? 1.0 : 0.0", kNaN, 0, 1},
    Check{"loses infinities", "a * 0.0", kInfinity, 0, kNaN},
    Check{"loses infinities", "a - a", kInfinity, 0, kNaN},
    Check{"loses infinities", "1.0 / a", -0.0, 0, -kInfinity},
    Check{"turns NA into NaN", "(a + b) * b - 1.0", kNa, 2, kNa},
    Check{"flushes denormals", "a * b", 0x1p-1022, 0.5, 0x1p-1023},
    Check{"flushes denormals", "a * b", 0x1p-1074, 0x1p100, 0x1p-974},
    Check{"contracts a product and a sum", "a * a - b", 1 + 0x1p-30, 1, 0x1p-29},
    Check{"rounds fma() twice", "fma(a, a, b)", 1 + 0x1p-30, -1, 0x1p-29 + 0x1p-60},
    Check{"reorders sums", "(a + b) - a", 1, 0x1p-60, 0},
    Check{"misrounds quotients", "a / 3.0", 5, 0, 5.0 / 3},
    Check{"misrounds roots", "sqrt(a)", 2, 0, 0x1.6a09e667f3bcdp0},
};

bool is_expected(double value, double expected) {
  const auto is_na = [](double x) { return (std::bit_cast<std::uint64_t>(x) & 0xFFFFFFFF) == (kNaBits & 0xFFFFFFFF); };
  return std::isnan(expected) ? std::isnan(value) && is_na(value) == is_na(expected) : value == expected;
}

/// Each check has two cells, for its operands, and leaves its result in the first.
std::string source_of(std::span<const Check> checks, bool in_double) {
  std::string source =
      in_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double real;\n" : "typedef float real;\n";
  source += "#pragma OPENCL FP_CONTRACT OFF\n__kernel void trial(__global real* x) {\n  real a, b;\n";
  for (const Check& check : checks)
    source += std::string("  a = x[0], b = x[1], x[0] = ") + check.expression + ", x += 2;\n";
  return source + "}\n";
}

template <class Real>
std::vector<Real> results_of(std::span<const Check> checks, cl::Context context, cl::Device device,
                             const std::function<void(const char*)>& announce) {
  const cl::Api& api = cl::api();
  announce("building a kernel");
  const std::string source = source_of(checks, std::is_same_v<Real, double>);
  const char* text = source.c_str();
  const auto program = cl::create("read a program", api.CreateProgramWithSource, context, 1U, &text, nullptr);
  if (const cl::Status status = api.BuildProgram(program.get(), 1, &device, "-cl-std=CL1.2 -w", nullptr, nullptr))
    throw Error(cl::failure(status, "build a test kernel") + " The build log: " +
                cl::query_text(api.GetProgramBuildInfo, program.get(), device, cl::kProgramBuildLog).substr(0, 400));

  announce("running a kernel");
  std::vector<Real> cells;
  for (const Check& check : checks) cells.insert(cells.end(), {static_cast<Real>(check.a), static_cast<Real>(check.b)});
  const cl::Size size = cells.size() * sizeof(Real);
  const auto queue = cl::create("make a queue", api.CreateCommandQueue, context, device, 0U);
  const auto kernel = cl::create("find a kernel", api.CreateKernel, program.get(), "trial");
  const auto buffer = cl::create("allocate memory", api.CreateBuffer, context, cl::kMemoryReadWrite, size, nullptr);
  cl::Memory memory = buffer.get();
  const cl::Size one = 1;
  const auto step = [](cl::Status status) { cl::check(status, "run a test kernel"); };
  step(api.EnqueueWriteBuffer(queue.get(), memory, cl::kBlocking, 0, size, cells.data(), 0, nullptr, nullptr));
  step(api.SetKernelArg(kernel.get(), 0, sizeof(cl::Memory), &memory));
  step(api.EnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr));
  step(api.EnqueueReadBuffer(queue.get(), memory, cl::kBlocking, 0, size, cells.data(), 0, nullptr, nullptr));
  return cells;
}

template <class Real>
void judge(std::span<const Check> checks, const std::vector<Real>& cells, const std::string& precision) {
  std::string faults;
  for (std::size_t k = 0; k < checks.size(); ++k) {
    const Check& check = checks[k];
    if (is_expected(cells[2 * k], check.expected)) continue;
    if (!check.fault) throw Error("it gives a wrong answer to a test kernel in " + precision + " precision");
    if (faults.find(check.fault) == std::string::npos)
      faults += (faults.empty() ? "" : "; ") + (check.fault + (" in `" + std::string(check.expression) + "`"));
  }
  if (!faults.empty()) throw Error(std::string(kArithmeticFault) + ": it " + faults);
}

}  // namespace

void run_trial(cl::Context context, const ListedDevice& device, const std::function<void(const char*)>& announce) {
  if (device.info.fp64)
    judge(kDoubleChecks, results_of<double>(kDoubleChecks, context, device.id, announce), "double");
  else
    judge(kSingleChecks, results_of<float>(kSingleChecks, context, device.id, announce), "single");
}

}  // namespace clstats::runtime
