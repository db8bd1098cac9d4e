// Changes that undo themselves.
#pragma once

#include <filesystem>
#include <string>

#include "runtime/system.hpp"

namespace clstats::runtime {

/// A private temporary folder. Its path is empty when none can be made.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code error;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (!error) path_ = make_private_folder(parent);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    if (!path_.empty() && process_id() == owner_) std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  long owner_ = process_id();  // A forked child leaves it alone.
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), previous_(variable(name)) {
    set_variable(name, value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { set_variable(name_, previous_); }

 private:
  const char* name_;
  std::string previous_;
};

}  // namespace clstats::runtime
