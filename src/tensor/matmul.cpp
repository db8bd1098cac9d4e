// A small or thin product is a sweep, which sums over the inner axis. Larger ones need tiles, from CLBlast or our own.
#include <algorithm>
#include <clstats/tensor/functions.hpp>
#include <numeric>

#include "link/link.hpp"
#include "tensor/chain_gradient.hpp"
#include "tensor/clblast.hpp"
#include "tensor/elementwise.hpp"
#include "tensor/fusion.hpp"
#include "tensor/record.hpp"

namespace clstats {
namespace {

using namespace tensor;

std::int64_t from_end(const Shape& shape, std::size_t k) { return shape[shape.size() - k]; }
Shape batch_of(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<std::int64_t>(std::ssize(shape), 2)};
}

Array flipped(const Array& matrices) {
  std::vector<std::size_t> order(matrices.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.rbegin()[0], order.rbegin()[1]);
  return permute(matrices, order);
}

void product_by_sweep(const Array& a, const Array& b, const Array& c) {
  // The innermost axis should be one that b is stored along.
  const bool inner_last = from_end(b.strides, 2) == 1 && from_end(b.strides, 1) != 1;
  const auto with_axis = [](const Array& array, std::size_t after) {
    std::vector<Subscript> subscripts{Ellipsis{}, NewAxis{}};
    subscripts.insert(subscripts.end(), after, Slice{});
    return subscript(array, subscripts);
  };
  const Array left = with_axis(a, inner_last ? 1 : 0);
  const Array right = with_axis(inner_last ? flipped(b) : b, 2);
  const Shape shape = broadcast_shapes("matmul", left.shape, right.shape);
  const DType dtype = c.dtype == DType::Float16 ? DType::Float32 : c.dtype;
  Chain chain;
  const std::size_t terms =
      chain.add({&builtin_op("multiply"), dtype, dtype, false, {chain.add(Source{left}), chain.add(Source{right})}});
  run(chain,
      {shape, {{terms, with_axis(c, inner_last ? 0 : 1), true}}, Axes().set(shape.size() - (inner_last ? 1 : 2))});
}

/// inst/cl/kernel/product.cl is column-major, so it makes the transpose, from the transposes.
void product_by_tiles(const Array& a, const Array& b, const Array& c) {
  constexpr std::int64_t kTile = 64;
  Context& context = *c.context;
  const Array left = packed(b);
  const Array right = packed(a);
  const Array result = c.offset == 0 ? c : allocate(context, c.dtype, c.shape);
  const auto build = [&](const char* kernel) {
    return context.program(kernel + describe(c.dtype), [&] {
      return link::assemble_entry(kernel, c.dtype == DType::Float32 ? "#define PRODUCT_IN_FLOAT\n" : "");
    });
  };
  constexpr const char* kByTiles = "product_by_tiles";
  const bool in_groups = !context.is_cpu() && context.device().info().max_group_size >= kTile &&
                         context.device().fitting_group(build(kByTiles), kByTiles, kTile) == kTile;
  const char* kernel = in_groups ? kByTiles : "product_by_vectors";
  const runtime::Program program = build(kernel);
  const std::vector<runtime::KernelArgument> arguments{left.buffer.get(),
                                                       right.buffer.get(),
                                                       result.buffer.get(),
                                                       static_cast<std::int32_t>(c.shape[1]),
                                                       static_cast<std::int32_t>(a.shape[1]),
                                                       static_cast<std::int32_t>(c.shape[0])};
  context.launch(program, kernel, arguments, ((c.shape[0] - 1) / kTile + 1) * ((c.shape[1] - 1) / kTile + 1),
                 in_groups ? kTile : 1);
  if (c.offset != 0) store({result}, c);
}

void product_by_clblast(const Array& a, const Array& b, const Array& c) {
  const auto usable = [](const Array& matrix) { return is_blas_matrix(matrix) ? matrix : packed_copy(matrix); };
  clblast_product(usable(a), usable(b), c);
}

/// The matrix at a position among the batch's, counted in row-major order.
Array matrix_at(const Array& matrices, const Shape& whole, std::int64_t position) {
  Shape shape = batch_of(whole);
  shape.insert(shape.end(), matrices.shape.end() - 2, matrices.shape.end());
  Array matrix{matrices.context,
               matrices.dtype,
               Shape(shape.end() - 2, shape.end()),
               Shape(matrices.strides.end() - 2, matrices.strides.end()),
               matrices.offset,
               matrices.buffer};
  for (std::size_t axis = shape.size() - 2; axis-- > 0; position /= shape[axis]) {
    matrix.offset += position % shape[axis] * matrices.stride_in(shape, axis);
  }
  return matrix;
}

Array product_of(const Array& a, const Array& b) {
  const std::int64_t rows = from_end(a.shape, 2), inner = from_end(a.shape, 1), columns = from_end(b.shape, 1);
  Shape shape = broadcast_shapes("matmul", batch_of(a.shape), batch_of(b.shape));
  shape.insert(shape.end(), {rows, columns});
  Array c = allocate(*a.context, a.dtype, shape);

  // Tiles pay only when there are enough of them to occupy the device. CLBlast's first call takes seconds, and on a
  // CPU its kernels are slower than ours.
  const bool on_cpu = a.context->is_cpu();
  const double work = static_cast<double>(rows) * static_cast<double>(inner) * static_cast<double>(columns);
  const bool tiled = c.dtype >= DType::Float32 && std::min(rows, columns) >= (on_cpu ? 8 : 32) &&
                     std::max({rows, inner, columns}) < (1 << 30) &&
                     (on_cpu ? work >= 0x1p18 : work >= 0x1p24 && rows * columns >= 1 << 16);
  if (!tiled) {
    product_by_sweep(a, b, c);
    return c;
  }
  const auto multiply = !on_cpu && work >= 0x1p27 && has_clblast() ? product_by_clblast : product_by_tiles;
  for (std::int64_t k = 0; k < c.size() / (rows * columns); ++k) {
    multiply(matrix_at(a, shape, k), matrix_at(b, shape, k), matrix_at(c, shape, k));
  }
  return c;
}

Tensor product_of_matrices(const Tensor& a, const Tensor& b) {
  return run_apart(
      "matmul", {a, b},
      [](const std::vector<Tensor>& x) { return wrap(product_of(outline_of(x[0]), outline_of(x[1]))); },
      [in_a = a.requires_grad(), in_b = b.requires_grad()](const Tensor& grad, const std::vector<Tensor>& x,
                                                           const Tensor&) {
        const Array& g = array_of(grad, "");
        Gradients gradients(2);
        if (in_a) gradients[0] = sum_to(wrap(product_of(g, flipped(outline_of(x[1])))), x[0].shape());
        if (in_b) gradients[1] = sum_to(wrap(product_of(flipped(outline_of(x[0])), g)), x[1].shape());
        return gradients;
      });
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  const Shape& left = a.shape();
  const Shape& right = b.shape();
  const auto fault = [&](const std::string& rule) {
    return ShapeError("matmul: the shapes " + describe(left) + " and " + describe(right) + " do not fit. " + rule);
  };
  if (left.empty() || right.empty()) throw fault("Multiply by a single number with *.");
  if (left.back() != from_end(right, std::min<std::size_t>(right.size(), 2))) {
    throw fault("The first must have as many columns as the second has rows.");
  }
  Shape shape;
  try {
    shape = broadcast_shapes("matmul", batch_of(left), batch_of(right));
  } catch (const ShapeError&) {
    throw fault("The axes before the last two must broadcast.");
  }
  if (left.size() > 1) shape.push_back(from_end(left, 2));
  if (right.size() > 1) shape.push_back(right.back());
  require_same_device("matmul", a.device().context(), b.device().context());
  const DType common = common_dtype("matmul", std::vector<Operand>{a, b});
  const DType dtype = common == DType::Bool ? DType::Int64 : common;

  Tensor x = a.astype(dtype);
  Tensor y = b.astype(dtype);
  for (const Tensor& operand : {x, y}) array_of(operand, "matmul");
  if (right.size() == 1) y = y.reshape({right[0], 1});
  // Matrices that share their right factor are one tall matrix.
  if (left.size() == 1 || (left.size() > 2 && right.size() <= 2 && outline_of(x).has_no_gaps())) {
    x = x.reshape({checked_size({left.begin(), left.end() - 1}), left.back()});
  }
  const Tensor product = product_of_matrices(x, y);
  return product.shape() == shape ? product : product.reshape(shape);
}

}  // namespace clstats
