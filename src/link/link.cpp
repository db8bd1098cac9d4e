#include "link/link.hpp"

#include "link/library.hpp"

namespace clstats::link {
namespace {

const Library& embedded_library() {
  static const Library library(embedded_files());
  return library;
}

}  // namespace

std::span<const SourceFile> embedded_files() {
  static const std::vector<SourceFile> files = {
#include "embedded_cl.inc"  // written by tools/embed-cl.sh
  };
  return files;
}

std::string assemble(std::string_view kernel_source, std::string_view preamble) {
  return embedded_library().assemble(kernel_source, preamble);
}

std::string assemble_entry(std::string_view name, std::string_view preamble) {
  return embedded_library().assemble_entry(name, preamble);
}

}  // namespace clstats::link
