// Makes whole OpenCL programs from clstats' own library, the files under inst/cl. A driver's compile time grows with
// the text it is given, so a program holds only the declarations that it reaches.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace clstats::link {

struct SourceFile {
  std::string_view path, text;
};

/// With their paths from inst/cl.
std::span<const SourceFile> embedded_files();

/// Our pragmas, `preamble`, what the two sources reach in the library, then `kernel_source`. Macros that library code
/// reads, such as GROUP_SIZE, belong in the preamble. #line makes a build log name the library's own files.
std::string assemble(std::string_view kernel_source, std::string_view preamble = {});

/// The same for a kernel that is itself in the library.
std::string assemble_entry(std::string_view name, std::string_view preamble = {});

}  // namespace clstats::link
