// Your own OpenCL C as a C++ function. It needs only C++14, and serves programs and R packages alike: see kernel.h.
//
//   const clstats::Kernel density("density.cl");
//   density(x.size(), x, shape, out);
//
// Every failure throws clstats::Error. In an R package, make kernels and device arrays on R's own thread.
#pragma once

#include <clstats/kernel.h>

#include <clstats/error.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace clstats {
namespace detail {

template <class Result>
Result or_last_error(Result result) {
  if (!result) throw Error(clstats_get_api()->last_error());
  return result;
}

}  // namespace detail

/// Whether a kernel could run. `device` is "gpu", "cpu", part of a name, or "" for the user's choice.
inline bool has_opencl_device(const std::string& device = "") {
  return clstats_get_api()->has_device(device.c_str()) != 0;
}

/// Numbers that stay on a device between calls. A kernel changes them in place, and copies share them.
template <class T>
class DeviceArray {
 public:
  DeviceArray(const T* values, std::size_t size, const std::string& device = "")
      : handle_(detail::or_last_error(clstats_get_api()->create_array(values, size * sizeof(T), device.c_str())),
                clstats_get_api()->destroy_array),
        size_(size) {}
  explicit DeviceArray(const std::vector<T>& values, const std::string& device = "")
      : DeviceArray(values.data(), values.size(), device) {}

  std::size_t size() const { return size_; }

  std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    detail::or_last_error(clstats_get_api()->read_array(handle_.get(), values.data()));
    return values;
  }

 private:
  friend class Kernel;

  std::shared_ptr<clstats_array> handle_;
  std::size_t size_;
};

/// Passes an array of which you have only a pointer, such as an R vector's.
template <class T>
struct HostArray {
  T* values;
  std::size_t count;

  T* data() const { return values; }
  std::size_t size() const { return count; }
};

template <class T>
HostArray<T> host_array(T* values, std::size_t count) {
  return {values, count};
}

/// The number of work-items in each of one to three dimensions, and perhaps the size of their groups.
struct WorkSize {
  std::vector<std::size_t> items;
  std::vector<std::size_t> group = {};
};

struct KernelOptions {
  std::vector<std::string> library_paths = {};  ///< Libraries that @library_deps may name, or folders of them.
  std::string device = {};                      ///< As for has_opencl_device().
};

class Kernel {
 public:
  /// Links and builds `source`, which is OpenCL C or the path of a file of it. The program is cached in memory and on
  /// disk. `name` may be empty if there is only one kernel.
  explicit Kernel(const std::string& source, const std::string& name = "", const KernelOptions& options = {}) {
    std::vector<const char*> paths;
    for (const std::string& path : options.library_paths) paths.push_back(path.c_str());
    handle_.reset(detail::or_last_error(clstats_get_api()->create_kernel(source.c_str(), name.c_str(), paths.data(),
                                                                         paths.size(), options.device.c_str())),
                  clstats_get_api()->destroy_kernel);
  }

  /// The stale tags and known failures that linking found, one to a line.
  std::string warnings() const { return clstats_get_api()->kernel_warnings(handle_.get()); }

  /// Runs the kernel on exactly `size` work-items, and returns when it has finished. An argument is a number, anything
  /// with data() and size(), or a DeviceArray; for a __local pointer it is a count of items. Numbers are converted to
  /// the parameter's type if they fit. An array that is not const receives what the kernel wrote.
  template <class... Arguments>
  void operator()(const WorkSize& size, Arguments&&... arguments) const {
    if (!size.group.empty() && size.group.size() != size.items.size())
      throw Error("A WorkSize needs as many dimensions in its group as in its items.");
    const std::vector<clstats_argument> list = {describe(arguments)...};
    detail::or_last_error(clstats_get_api()->run_kernel(handle_.get(), list.data(), list.size(), size.items.data(),
                                                        size.group.empty() ? nullptr : size.group.data(),
                                                        size.items.size()));
  }

  template <class... Arguments>
  void operator()(std::size_t size, Arguments&&... arguments) const {
    (*this)(WorkSize{{size}}, arguments...);
  }

 private:
  template <class T>
  static clstats_argument describe_as(clstats_role role, const void* data, std::size_t count) {
    static_assert(std::is_arithmetic<T>::value, "A kernel's arguments are numbers, and arrays of numbers.");
    const char kind = std::is_floating_point<T>::value ? 'f' : std::is_signed<T>::value ? 'i' : 'u';
    return {role, kind, sizeof(T), const_cast<void*>(data), count};
  }

  template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>
  static clstats_argument describe(const T& number) {
    return describe_as<T>(CLSTATS_NUMBER, &number, 1);
  }

  template <class Array, class T = std::remove_pointer_t<decltype(std::declval<Array&>().data())>>
  static clstats_argument describe(Array& array) {
    return describe_as<T>(std::is_const<T>::value ? CLSTATS_READ_ONLY : CLSTATS_WRITABLE, array.data(), array.size());
  }

  template <class T>
  static clstats_argument describe(const DeviceArray<T>& array) {
    return describe_as<T>(CLSTATS_DEVICE_ARRAY, array.handle_.get(), array.size());
  }

  std::shared_ptr<clstats_kernel> handle_;
};

}  // namespace clstats
