#include "tests/server/binlog/value/exact_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace support {
namespace {

using Json = nlohmann::ordered_json;

std::string exact_number(std::string digits) {
  const std::string sign = digits.starts_with('-') ? "-" : "";
  digits.erase(0, sign.size());
  int exponent = 0;
  if (const size_t e = digits.find_first_of("eE"); e != std::string::npos) {
    exponent = std::stoi(digits.substr(e + 1));
    digits.erase(e);
  }
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int>(digits.size() - point);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  for (; digits.ends_with('0'); ++exponent) digits.pop_back();
  return "\"#" + sign + (digits.empty() ? "0" : digits + 'e' + std::to_string(exponent)) + '"';
}

Json parse(std::string_view text) {
  if (!Json::accept(text)) throw std::runtime_error("not JSON: " + std::string(text.substr(0, 500)));
  std::string quoted;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text[at] == '-' || (text[at] >= '0' && text[at] <= '9')) {
      end = std::min(text.find_first_not_of("+-.0123456789eE", at), text.size());
      quoted += exact_number(std::string(text.substr(at, end - at)));
      continue;
    }
    if (text[at] == '"') {
      while (text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    quoted += text.substr(at, end - at);
  }
  return Json::parse(quoted);
}

}  // namespace

std::string exact_json(std::string_view text) { return parse(text).dump(); }

std::vector<std::string> exact_members(std::string_view object) {
  std::vector<std::string> members;
  for (const Json& member : parse(object)) members.push_back(member.dump());
  return members;
}

}  // namespace support
