#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/declarations.hpp"

namespace clstats::link {

struct SourceFile {
  std::string_view path, text;
};

/// Files of OpenCL C that share one scope, in which order does not matter. Their text must outlive the library.
class Library {
 public:
  explicit Library(std::span<const SourceFile> files);

  /// As link::assemble and link::assemble_entry.
  std::string assemble(std::string_view kernel_source, std::string_view preamble = {}) const;
  std::string assemble_entry(std::string_view name, std::string_view preamble = {}) const;

 private:
  struct Entry {
    std::string_view path;
    Declaration declaration;

    std::string place() const;
  };

  struct Definition {
    std::size_t entry;
    bool is_function;
  };

  void add(std::string_view path, Declaration declaration);
  std::vector<std::size_t> resolve(std::span<const Mention> mentions) const;
  std::vector<std::size_t> in_dependency_order(std::vector<std::size_t> roots) const;
  std::string program(std::string_view preamble, std::vector<Mention> roots, std::string_view kernel_source) const;

  Names macros_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, std::vector<Definition>> definitions_;
};

}  // namespace clstats::link
