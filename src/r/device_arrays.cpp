#include "r/device_arrays.hpp"

#include <R_ext/Altrep.h>

#include <cpp11/as.hpp>
#include <cpp11/external_pointer.hpp>
#include <cpp11/function.hpp>
#include <map>
#include <memory>

#include "r/entry_points.hpp"
#include "r/session.hpp"
#include "rlang/scoped.hpp"
#include "runtime/system.hpp"

namespace clstats::r {
namespace {

std::map<SEXPTYPE, R_altrep_class_t> classes;

struct DeviceArray {
  runtime::Device& device;
  runtime::Buffer buffer;
  R_xlen_t length;
};

/// R's collector does not see device memory, so it is run when the arrays have grown by enough to be worth its time.
class Collector {
 public:
  void make_room(const runtime::Device& device, std::size_t bytes) {
    constexpr std::size_t kMegabyte = 1 << 20;
    const std::size_t least = (device.info().shares_host_memory ? 64 : 512) * kMegabyte;
    const std::size_t room =
        std::min<std::size_t>(std::max(least, 2 * held_after_full_), device.info().global_memory / 16);
    // Most results die young, and a collection of the young alone is quick.
    if (held_ + bytes > held_after_any_ + room) collect(false);
    if (held_after_any_ > held_after_full_ + 2 * room) collect(true);
  }

  void collect(bool is_full) {
    const rlang::Scoped own(is_collecting_, true);
    cpp11::package("base")["gc"](false, false, is_full);
    held_after_any_ = held_;
    if (is_full) held_after_full_ = held_;
  }

  void add(const DeviceArray& array) { held_ += array.buffer.size(); }

  /// What a collection of our own frees is about to be used again. After any other, the memory goes back.
  void remove(DeviceArray& array) {
    held_ -= array.buffer.size();
    held_after_any_ = std::min(held_after_any_, held_);
    held_after_full_ = std::min(held_after_full_, held_);
    array.buffer = {};
    if (!is_collecting_ && !runtime::is_forked_child() && !array.device.is_lost()) array.device.trim_pool();
  }

 private:
  std::size_t held_ = 0, held_after_any_ = 0, held_after_full_ = 0;
  bool is_collecting_ = false;
} collector;

void release(DeviceArray* array) {
  const std::unique_ptr<DeviceArray> owned(array);
  collector.remove(*owned);
}

const DeviceArray& array_of(SEXP vector) {
  return *static_cast<DeviceArray*>(R_ExternalPtrAddr(R_altrep_data1(vector)));
}

/// The host's copy is the second data slot.
SEXP fetch(SEXP vector) {
  const cpp11::sexp copy = cpp11::safe[Rf_allocVector](TYPEOF(vector), Rf_xlength(vector));
  array_of(vector).device.download(array_of(vector).buffer, 0, writable_bytes_of(copy));
  R_set_altrep_data2(vector, copy);
  return R_NilValue;
}

const void* values_if_fetched(SEXP vector) {
  return R_altrep_data2(vector) != R_NilValue ? DATAPTR_RO(R_altrep_data2(vector)) : nullptr;
}

void* values(SEXP vector, Rboolean /*writable*/) {
  if (R_altrep_data2(vector) == R_NilValue) guarded<fetch>(vector);
  return const_cast<void*>(values_if_fetched(vector));
}

}  // namespace

void register_device_arrays(DllInfo* library) {
  classes[LGLSXP] = R_make_altlogical_class("cl_array_logical", "clstats", library);
  classes[INTSXP] = R_make_altinteger_class("cl_array_integer", "clstats", library);
  classes[REALSXP] = R_make_altreal_class("cl_array_double", "clstats", library);
  for (const auto& entry : classes) {
    R_set_altrep_Length_method(entry.second, [](SEXP vector) { return array_of(vector).length; });
    R_set_altvec_Dataptr_method(entry.second, values);
    R_set_altvec_Dataptr_or_null_method(entry.second, values_if_fetched);
  }
}

SEXP new_device_array(runtime::Device& device, SEXPTYPE type, R_xlen_t length) {
  const std::size_t bytes = length * item_size(type);
  collector.make_room(device, bytes);
  runtime::Buffer buffer;
  retry_after_collecting([&] { buffer = device.allocate(bytes); });
  // Nothing is released when R exits, since the driver may be gone by then.
  const cpp11::external_pointer<DeviceArray, release> owner(new DeviceArray{device, std::move(buffer), length}, true,
                                                            false);
  collector.add(*owner.get());
  SEXP vector = cpp11::safe[R_new_altrep](classes.at(type), static_cast<SEXP>(owner), R_NilValue);
  MARK_NOT_MUTABLE(vector);
  return vector;
}

const runtime::Buffer* buffer_of(SEXP vector, const runtime::Device& device) {
  const auto own_class = classes.find(TYPEOF(vector));
  const bool is_ours = own_class != classes.end() && ALTREP(vector) && R_altrep_inherits(vector, own_class->second);
  return is_ours && &array_of(vector).device == &device ? &array_of(vector).buffer : nullptr;
}

void retry_after_collecting(const std::function<void()>& action) {
  try {
    action();
  } catch (const runtime::OutOfMemory&) {
    collector.collect(true);
    action();
  }
}

SEXP copy_to_device(SEXP vector, SEXP device_request) {
  runtime::Device& device = requested_device(device_request);
  if (buffer_of(vector, device) != nullptr) return vector;
  const cpp11::sexp array = new_device_array(device, TYPEOF(vector), Rf_xlength(vector));
  device.upload(array_of(array).buffer, 0, bytes_of(vector));
  R_set_altrep_data2(array, vector);
  cpp11::safe[SHALLOW_DUPLICATE_ATTRIB](array, vector);
  return array;
}

SEXP bytes_in_use(SEXP device_request) {
  return cpp11::as_sexp(static_cast<double>(requested_device(device_request).pool_statistics().bytes_in_use));
}

CLSTATS_ENTRY_POINT(copy_to_device);
CLSTATS_ENTRY_POINT(bytes_in_use);

}  // namespace clstats::r
