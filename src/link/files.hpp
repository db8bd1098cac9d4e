// Text files, as people save them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clstats::link {

using Path = std::filesystem::path;

/// Every byte of a text file. UTF-16 is refused, as no OpenCL compiler reads it.
std::string read_bytes(const Path& path);
/// The same without a byte-order mark, which would be a syntax error in the middle of a program.
std::string read_text(const Path& path);
/// Replaces the file by a rename, so that it is never seen half written. Links and permissions stay.
void write_atomically(const Path& path, std::string_view bytes);

/// Absolute, and with no final slash.
Path full_path(const Path& folder);

}  // namespace clstats::link
