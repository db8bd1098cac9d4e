// A diagnosis, for programs.
#include "runtime/doctor.hpp"

namespace clstats::runtime {
namespace {

/// The length of the UTF-8 character that starts `text`, or 0: paths and drivers' names come in any encoding.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  const int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (lead < 0xC2 || lead > 0xF4 || byte(1) < lowest || byte(1) > highest) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i)
    if ((byte(i) & 0xC0) != 0x80) return 0;
  return length;
}

std::string json_string(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0 || first < ' ')
      json += std::string("\\u00") + "0123456789abcdef"[first >> 4] + "0123456789abcdef"[first & 15];
    else
      json.append(first == '"' || first == '\\' ? "\\" : "").append(text.substr(0, length));
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return json + "\"";
}

/// `margin` is a new line, and the indentation of the one on which the value starts.
template <class Value>
std::string json_of(const Value& value, const std::string& margin) {
  const std::string inner = margin + "  ";
  std::string parts;
  const auto add = [&](const std::string& part) { parts += (parts.empty() ? "" : ",") + inner + part; };
  if constexpr (std::is_same_v<Value, std::string>) {
    return json_string(value);
  } else if constexpr (std::is_same_v<Value, DeviceType>) {
    return json_string(name_of(value));
  } else if constexpr (std::is_same_v<Value, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<Value>) {
    return std::to_string(value);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : value) add(json_of(item, inner));
    return parts.empty() ? "[]" : "[" + parts + margin + "]";
  } else {
    for_each_field(value,
                   [&](const char* name, const auto& field) { add(json_string(name) + ": " + json_of(field, inner)); });
    return "{" + parts + margin + "}";
  }
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) { return json_of(diagnosis, "\n") + "\n"; }

std::string to_json(const std::vector<DeviceInfo>& devices) { return json_of(devices, "\n") + "\n"; }

}  // namespace clstats::runtime
