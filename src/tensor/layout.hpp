// How a sweep's positions are numbered. Axes of size one are dropped, and neighbours that every array steps through
// evenly are merged, so most sweeps have one or two axes whatever the tensors' shapes.
//
// The *inner* axis, the last that is left, is cut into *packs* of neighbouring values, which a work-item computes as
// vectors. The kept axes number the *cells*, and the reduced axes number a cell's *turns*.
#pragma once

#include "tensor/sweep.hpp"

namespace clstats::tensor {

/// How an array's values lie along the inner axis.
enum class Spacing : std::uint8_t { Same, Adjacent, Apart };

class Layout {
 public:
  struct Axis {
    std::int64_t size;
    bool reduced;
    Shape strides;  ///< of the chain's sources, and then of the targets
  };

  Layout(const Chain& chain, const Sweep& sweep);

  /// From the inner one outwards.
  const std::vector<Axis>& axes() const { return axes_; }
  std::int64_t width() const { return width_; }
  bool reduces() const { return reduces_; }
  bool reduces_inner() const { return axes_[0].reduced; }
  /// Whether every pack of adjacent values starts at a multiple of the width.
  bool is_aligned() const { return aligned_; }
  Spacing spacing(std::size_t array) const;
  /// In packs for the inner axis, and in values for the others.
  std::int64_t extent(std::size_t axis) const;
  std::int64_t cells() const { return count(false); }
  std::int64_t turns() const { return count(true); }

 private:
  void add(Axis axis);
  std::int64_t count(bool reduced) const;

  std::vector<Axis> axes_;
  std::int64_t width_;
  bool reduces_;
  bool aligned_;
};

/// How the work is shared out, in the terms of inst/cl/tensor/totals.cl.
struct Schedule {
  std::int64_t group_size = 1, members = 1, splits = 1, blocks = 1;
};

/// With work-groups of at most `widest`.
Schedule schedule(const Layout& layout, const Context& context, std::size_t widest = SIZE_MAX);

}  // namespace clstats::tensor
