// Finds the declarations of a library that some code needs, and an order for them.
//
// The code decides what is needed, and the tags only choose among namesakes. A file *sees* itself, the files that it
// depends on, and the preload. A name means the definitions that its file sees, as it would if the files were pasted
// together. Only when there is none does the search look further, and then it has found a stale tag.
//
// Declarations keep the library's order, so that macros mean what they did. One that is needed early moves up.
#pragma once

#include <optional>

#include "link/library.hpp"

namespace clstats::link {

/// Code outside the library, which comes after it.
class Client {
 public:
  explicit Client(const Library& library) : has_one_scope_(library.has_one_scope()), macros_(library.macros()) {}

  /// The source must outlive the client.
  void add(std::string_view source);

  std::vector<Declaration> declarations;
  std::vector<Mention> mentions;
  Names own;  ///< What it defines, and so does not take from the library.
  /// The files that its tags ask for, which are needed whole, as is then every other. With none, it sees all files.
  std::optional<Nodes> whole_files;

 private:
  bool has_one_scope_;
  Macros macros_;
};

struct Reach {
  /// A name's use in a file, or in the client.
  struct Use {
    std::optional<std::size_t> file;
    Mention mention;
  };

  /// A use of something that its file does not see.
  struct Undeclared {
    Use use;
    std::size_t needed_file;
    bool has_prototype;  ///< Then the order of the two files does not matter.
  };

  Nodes entries;
  Nodes files;                         ///< Those of the entries, and all that they depend on.
  std::vector<Undeclared> undeclared;  ///< One for each pair of files.
  std::vector<Use> unknown_calls;      ///< Empty if a macro may have defined them.
};

Reach reach(const Library& library, const Client& client);

}  // namespace clstats::link
