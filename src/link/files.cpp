#include "link/files.hpp"

#include <cerrno>
#include <clstats/error.hpp>
#include <fstream>
#include <random>
#include <sstream>

#include "link/text.hpp"

namespace clstats::link {

std::string read_bytes(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("Cannot read " + path.string() + ": " + std::generic_category().message(errno) + ".");
  if (std::filesystem::is_directory(path)) throw Error("Cannot read " + path.string() + ": it is a folder.");
  std::ostringstream stream;
  stream << file.rdbuf();
  std::string bytes = stream.str();
  if (bytes.find('\0') != std::string::npos)
    throw Error(path.string() + " holds NUL bytes, so it is UTF-16 or not text. Save it as UTF-8.");
  return bytes;
}

std::string read_text(const Path& path) { return std::string(without_byte_order_mark(read_bytes(path))); }

void write_atomically(const Path& path, std::string_view bytes) {
  namespace fs = std::filesystem;
  const Path target = fs::weakly_canonical(path);
  const Path draft = target.string() + ".new" + std::to_string(std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  std::error_code fault(file ? 0 : errno, std::generic_category());
  if (file && fs::exists(target)) fs::permissions(draft, fs::status(target).permissions(), fault);
  if (file && !fault) fs::rename(draft, target, fault);
  if (file && !fault) return;
  const std::string reason = fault.message();
  fs::remove(draft, fault);
  throw Error("Cannot write " + path.string() + ": " + reason + ".");
}

Path full_path(const Path& folder) { return (std::filesystem::absolute(folder) / "").lexically_normal().parent_path(); }

}  // namespace clstats::link
