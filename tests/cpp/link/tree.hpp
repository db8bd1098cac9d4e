#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "../runtime/temporary_folder.hpp"
#include "link/program.hpp"
#include "runtime/device.hpp"

namespace clstats::link {

/// Files in a temporary folder whose name has a space.
class Tree {
 public:
  Tree(std::initializer_list<std::pair<std::string, std::string>> files = {}) {
    for (const auto& file : files) write(file.first, file.second);
  }

  Path operator/(const std::string& name) const { return folder_.path / "my files" / name; }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((*this / name).parent_path());
    std::ofstream(*this / name, std::ios::binary) << text;
  }

  Linked link(const std::string& name) const { return link_program(Shard::read(*this / name)); }

 private:
  TemporaryFolder folder_;
};

/// What the program's kernel `run` stores. The driver's compiler judges whether the program is whole and in order.
inline double result_of(const std::string& program) {
  runtime::Device* device = runtime::choose_device("");
  if (!device) throw Error(runtime::why_no_device());
  const runtime::Buffer out = device->allocate(sizeof(double));
  device->launch(device->build(program), "run", std::vector<runtime::KernelArgument>{&out}, 1, 1);
  double result = 0;
  device->download(out, 0, std::as_writable_bytes(std::span(&result, 1)));
  return result;
}

template <class... Parts>
auto fails_with(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

/// The same text as people save it.
inline Strings as_saved(const std::string& text) {
  const auto with_endings = [&](const std::string& ending) {
    std::string changed;
    for (const char c : text) changed += c == '\n' ? ending : std::string(1, c);
    return changed;
  };
  return {text,
          with_endings("\r\n"),
          with_endings("\r"),
          with_endings("\n\n"),
          with_endings("  \n "),
          with_endings("\xC2\xA0\n"),
          "\xEF\xBB\xBF" + with_endings("\r\n"),
          "\n" + text,
          text.substr(0, text.size() - 1)};
}

}  // namespace clstats::link
