#include "tests/support/message.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

namespace support {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) { return json.is_string() ? json.get<std::string>() : json.dump(); }

Message parse_line(std::string_view line) {
  const Json json = Json::parse(line);
  Message message{.topic = json.at("topic"), .key = json.at("key").is_null() ? "" : text_of(json.at("key"))};
  for (const auto& [name, value] : json.at("headers").items()) message.headers[name] = text_of(value);
  if (!json.at("value").is_null()) {
    // Cut from the line, because parsing and printing would respell numbers and escapes.
    constexpr std::string_view kBefore = R"(},"value":)";
    const size_t start = line.find(kBefore, line.find(R"("headers":{)")) + kBefore.size();
    message.value = line.substr(start, line.size() - start - 1);
  }
  return message;
}

template <typename Part>
std::vector<std::string> each(const Messages& messages, Part part) {
  std::vector<std::string> parts(messages.size());
  std::ranges::transform(messages, parts.begin(), part);
  return parts;
}

}  // namespace

std::string Message::at(const std::string& pointer) const {
  return value ? Json::parse(*value).at(Json::json_pointer(pointer)).dump() : "null";
}

std::ostream& operator<<(std::ostream& out, const Message& message) {
  return out << message.topic << '[' << message.partition << "] " << message.key << ' ' << Json(message.headers) << ' '
             << message.value.value_or("null");
}

Messages parse_lines(std::string_view text) {
  Messages messages;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    messages.push_back(parse_line(text.substr(0, end)));
  }
  return messages;
}

std::vector<std::string> keys(const Messages& messages) { return each(messages, &Message::key); }

std::vector<std::string> values(const Messages& messages) {
  return each(messages, [](const Message& message) { return message.value.value_or("null"); });
}

std::vector<std::string> values_at(const Messages& messages, const std::string& pointer) {
  return each(messages, [&](const Message& message) { return message.at(pointer); });
}

std::vector<std::string> headers(const Messages& messages, const std::string& name) {
  return each(messages, [&](const Message& message) { return message.headers.at(name); });
}

std::vector<std::string> numbers(int64_t first, int64_t last) {
  std::vector<std::string> texts;
  for (int64_t number = first; number <= last; ++number) texts.push_back(std::to_string(number));
  return texts;
}

}  // namespace support
