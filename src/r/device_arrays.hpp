// R vectors whose values are on a device. To R they are ordinary vectors (ALTREP), which fetch their values the first
// time that R reads them. They are marked as shared, so R copies one before changing it and the two sides never differ.
#pragma once

#include <cpp11/R.hpp>
#include <functional>

#include "runtime/device.hpp"

namespace clstats::r {

void register_device_arrays(DllInfo* library);

/// A logical, integer or double vector whose buffer the caller is to fill.
SEXP new_device_array(runtime::Device& device, SEXPTYPE type, R_xlen_t length);
/// The vector's buffer, if it has one on this device.
const runtime::Buffer* buffer_of(SEXP vector, const runtime::Device& device);
/// R's collector cannot see device memory, so running out of it is a reason to collect and try once more.
void retry_after_collecting(const std::function<void()>& action);

}  // namespace clstats::r
