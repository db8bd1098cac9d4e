#include "tensor/clblast.hpp"

#include "runtime/system.hpp"

namespace clstats::tensor {
namespace {

namespace cl = runtime::cl;

constexpr int kRowMajor = 101, kNotTransposed = 111, kTransposed = 112;

/// As clblast_c.h declares CLBlastSgemm and CLBlastDgemm.
template <class Real>
using Gemm = int (*)(int, int, int, cl::Size, cl::Size, cl::Size, Real, cl::Memory, cl::Size, cl::Size, cl::Memory,
                     cl::Size, cl::Size, Real, cl::Memory, cl::Size, cl::Size, cl::Queue*, cl::Event*);

void* clblast() {
  static void* const library = [] {
    void* opened = nullptr;
    for (const char* name : runtime::opencl_places().clblast) opened = opened ? opened : runtime::open_library(name);
    return opened;
  }();
  return library;
}

bool lies_in_rows(const Array& matrix) { return matrix.strides[1] == 1 && matrix.strides[0] >= matrix.shape[1]; }

template <class Real>
int call_gemm(const char* symbol, const Array& a, const Array& b, const Array& c) {
  const runtime::Device& device = c.context->device();
  const auto order = [](const Array& matrix) { return lies_in_rows(matrix) ? kNotTransposed : kTransposed; };
  const auto pitch = [](const Array& matrix) { return matrix.strides[lies_in_rows(matrix) ? 0 : 1]; };
  cl::Queue queue = device.handles().queue;
  return reinterpret_cast<Gemm<Real>>(runtime::find_symbol(clblast(), symbol))(
      kRowMajor, order(a), order(b), c.shape[0], c.shape[1], a.shape[1], 1, device.memory_of(*a.buffer), a.offset,
      pitch(a), device.memory_of(*b.buffer), b.offset, pitch(b), 0, device.memory_of(*c.buffer), c.offset, pitch(c),
      &queue, nullptr);
}

}  // namespace

bool has_clblast() { return clblast() != nullptr; }

bool is_blas_matrix(const Array& matrix) { return lies_in_rows(matrix) || lies_in_rows(permute(matrix, {1, 0})); }

void clblast_product(const Array& a, const Array& b, const Array& c) {
  int status = 0;
  runtime::keeping_signal_handlers([&] {
    status = c.dtype == DType::Float64 ? call_gemm<double>("CLBlastDgemm", a, b, c)
                                       : call_gemm<float>("CLBlastSgemm", a, b, c);
  });
  cl::check(status, "multiply matrices with CLBlast");
  c.context->count_launch();
}

}  // namespace clstats::tensor
