#include "connector/import/connect_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/utf8.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

nlohmann::json parse_connect_json(const std::string& file, const std::string& text) try {
  return nlohmann::json::parse(text, nullptr, true, true);
} catch (const nlohmann::json::exception& error) {
  // The parser's own words would repeat a piece of the file, which may be a password.
  const auto* syntax = dynamic_cast<const nlohmann::json::parse_error*>(&error);
  const std::string_view read = std::string_view(text).substr(0, syntax != nullptr ? syntax->byte : 0);
  throw base::ConfigError(fmt::format("{}:{}: this is not valid JSON", file, 1 + std::ranges::count(read, '\n')),
                          "look for a missing or a spare comma or quote");
}

}  // namespace

Properties read_connect_file(const std::string& file, std::string_view subject) {
  const std::string text = read_small_file(file, subject);
  if (!base::is_utf8(text) || text.find('\0') != std::string::npos)
    throw base::ConfigError(fmt::format("{} is not in UTF-8", file), "save it as UTF-8");
  const size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first == std::string::npos || (text[first] != '{' && text[first] != '/')) return parse_properties(text);

  const nlohmann::json document = parse_connect_json(file, text);
  const nlohmann::json& settings = document.contains("config") ? document.at("config") : document;
  Properties properties;
  for (const auto& [key, value] : settings.items()) {
    if (value.is_structured() || !settings.is_object()) {
      throw base::ConfigError(fmt::format("{}: `{}` is not a setting of a connector", file, key),
                              "give what GET /connectors/NAME or GET /connectors/NAME/config answers");
    }
    if (!value.is_null()) properties[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return properties;
}

}  // namespace connector
