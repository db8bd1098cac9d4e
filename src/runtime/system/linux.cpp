#if !defined(_WIN32) && !defined(__APPLE__)

#include <link.h>

#include "runtime/system.hpp"

namespace clstats::runtime {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> files;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    if (library->dlpi_name[0] == '/') static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &files);
  return files;
}

std::vector<std::filesystem::path> find_libraries(const std::string& name) {
  std::vector<std::filesystem::path> files;
  if (name.find('/') != std::string::npos) {
    files = {name};
  } else {
    const std::string ending = "/" + name;
    for (const std::string& folder : split_list(variable("LD_LIBRARY_PATH"), ':')) files.emplace_back(folder + ending);
    // Every format of the dynamic linker's cache holds whole paths as C strings.
    const std::string cache = read_file("/etc/ld.so.cache");
    const std::string wanted = ending + '\0';
    for (auto at = cache.find(wanted); at != std::string::npos; at = cache.find(wanted, at + 1))
      files.emplace_back(cache.c_str() + (cache.rfind('\0', at) + 1));
    // The cache has only sonames. Other names are found in the system's folders, the C library's among them.
    for (const std::filesystem::path library : loaded_libraries())
      if (library.filename().string().starts_with("libc.so")) files.push_back(library.parent_path() / name);
    for (const char* folder : {"/usr/lib64", "/usr/lib"}) files.emplace_back(folder + ending);
  }
  std::error_code ignored;
  std::erase_if(files, [&](const std::filesystem::path& file) { return !std::filesystem::exists(file, ignored); });
  return files;
}

OpenClPlaces opencl_places() {
  return {.loaders = {"libOpenCL.so.1", "libOpenCL.so"},
          .folders = {"/etc/OpenCL/vendors", "/run/opengl-driver/etc/OpenCL/vendors"},  // The second is NixOS's.
          .unregistered_drivers = {"libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"},
          .list_separator = ':',
          .clblast = {"libclblast.so.1"}};
}

}  // namespace clstats::runtime

#endif
