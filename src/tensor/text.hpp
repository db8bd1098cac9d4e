#pragma once

#include "link/text.hpp"

namespace clstats::tensor {

using link::join;
using link::Strings;

inline std::string numbered(std::string_view stem, std::size_t k) { return std::string(stem) + std::to_string(k); }

/// Lines of OpenCL C, indented by their nesting.
class Code {
 public:
  void line(const std::string& text) { text_.append(2 * depth_, ' ').append(text).append("\n"); }

  template <class Body>
  void nest(const std::string& head, const Body& body) {
    line(head + " {");
    ++depth_;
    body();
    --depth_;
    line("}");
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace clstats::tensor
