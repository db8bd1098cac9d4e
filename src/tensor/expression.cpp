#include "tensor/expression.hpp"

#include <cctype>

namespace clstats::tensor {
namespace {

/// The length of the name or number that starts `text`, or else 1.
std::size_t word_length(std::string_view text, bool is_number) {
  const auto continues = [&](std::size_t k) {
    const bool after_exponent = k > 0 && std::string_view("eEpP").find(text[k - 1]) != std::string_view::npos;
    const bool is_sign = text[k] == '+' || text[k] == '-';
    return std::isalnum(static_cast<unsigned char>(text[k])) != 0 || text[k] == '_' ||
           (is_number && (text[k] == '.' || (is_sign && after_exponent)));
  };
  std::size_t length = 0;
  while (length < text.size() && continues(length)) ++length;
  return std::max<std::size_t>(length, 1);
}

std::string with_suffix(std::string_view expression, std::string_view suffix) {
  std::string text;
  while (!expression.empty()) {
    const std::size_t digit = expression[0] == '.' && expression.size() > 1 ? 1 : 0;
    const bool is_number = std::isdigit(static_cast<unsigned char>(expression[digit])) != 0;
    std::string_view word = expression.substr(0, word_length(expression, is_number));
    expression.remove_prefix(word.size());
    const bool is_hex = word.starts_with("0x") || word.starts_with("0X");
    const bool has_f = !is_hex && (word.ends_with('f') || word.ends_with('F'));
    const bool is_real = is_number && !is_hex && (has_f || word.find_first_of(".eE") != std::string_view::npos);
    if (is_real && has_f) word.remove_suffix(1);
    text += word;
    if (is_real) text.append(word.find_first_of(".eE") == std::string_view::npos ? ".0" : "").append(suffix);
  }
  return text;
}

}  // namespace

std::string define_function(const std::string& name, DType dtype, const Strings& parameters,
                            std::string_view expression) {
  const std::string type = dtype == DType::Float64 ? "double" : is_float(dtype) ? "float" : "long";
  Strings typed;
  for (const std::string& parameter : parameters) typed.push_back(type + " " + parameter);
  const std::string value =
      is_float(dtype) ? with_suffix(expression, dtype == DType::Float64 ? "" : "f") : std::string(expression);
  return type + " " + name + "(" + join(typed) + ") {\n  typedef " + type + " T;\n  return (\n" + value + "\n  );\n}\n";
}

}  // namespace clstats::tensor
