#pragma once

#include <string>

#include "link/declarations.hpp"
#include "link/graph.hpp"
#include "link/link.hpp"

namespace clstats::link {

/// What the author of a file expects to come before it.
struct Placement {
  Nodes depends;               ///< In rising order.
  std::size_t sees_first = 0;  ///< So many files precede it whatever it depends on: the preload, other libraries.
  bool is_preloaded = false;   ///< It is part of every program, whole.
  std::span<const std::string> provides;
};

/// The declarations of some files of OpenCL C, by name. The files' text must outlive the library.
class Library {
 public:
  struct File {
    std::string_view path;
    Placement placement;
    std::size_t begin, end;  ///< Its entries.
  };

  struct Entry {
    std::size_t file;
    Declaration declaration;
  };

  struct Definition {
    enum class Kind { Macro, Undef, Prototype, Function, Other };

    std::size_t entry;
    Kind kind;
    const Expansion* expansion = nullptr;
  };

  /// Files that share one scope, in which order does not matter. Refuses what would make it matter.
  explicit Library(std::span<const SourceFile> files);
  /// Files in load order, which mean what they would if pasted together: a macro may change, or be private to a file.
  Library(std::span<const SourceFile> files, std::vector<Placement> placements);
  Library(const Library&) = delete;

  bool has_one_scope() const { return has_one_scope_; }
  const Macros& macros() const { return macros_; }
  const std::vector<File>& files() const { return files_; }
  const std::vector<Entry>& entries() const { return entries_; }
  /// In the order of the entries.
  std::span<const Definition> definitions(std::string_view name) const;
  std::vector<std::string_view> names() const;
  std::string place_of(std::size_t entry) const;

  /// Our pragmas, the preamble, these entries and the kernel's source, each after a #line that says where it is from.
  std::string program(std::string_view preamble, std::span<const std::size_t> entries, const SourceFile& kernel) const;
  /// Whether program() wrote this text.
  static bool is_program(std::string_view text);

  /// As link::assemble and link::assemble_entry.
  std::string assemble(std::string_view kernel_source, std::string_view preamble = {}) const;
  std::string assemble_entry(std::string_view name, std::string_view preamble = {}) const;

 private:
  void define_names(std::size_t entry);
  void check_one_scope(std::size_t entry) const;
  std::string assemble(std::string_view preamble, std::string_view kernel_source, std::string_view entry_name) const;

  bool has_one_scope_ = false;
  Macros macros_;
  std::vector<File> files_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, std::vector<Definition>> definitions_;
};

}  // namespace clstats::link
