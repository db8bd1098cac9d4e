#include "runtime/build_log.hpp"

#include <iomanip>
#include <sstream>

namespace clstats::runtime {
namespace {

std::string place_of(long physical_line, const std::string& source) {
  std::string file = "<kernel>";
  long line = 1;
  std::istringstream lines(source);
  for (std::string text; --physical_line > 0 && std::getline(lines, text);) {
    ++line;
    if (text.starts_with("#line ")) std::istringstream(text.substr(6)) >> line >> std::quoted(file);
  }
  return file + ":" + std::to_string(line);
}

}  // namespace

std::string with_own_places(std::string log, const std::string& source) {
  const std::string mark = "<kernel>:";
  for (std::size_t at = log.find(mark); at != std::string::npos; at = log.find(mark, at + 1)) {
    const char* number = log.c_str() + at + mark.size();
    char* end = nullptr;
    const long line = std::strtol(number, &end, 10);
    if (end != number) log.replace(at, mark.size() + (end - number), place_of(line, source));
  }
  return log;
}

}  // namespace clstats::runtime
