#include "tests/soak/inbox.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/soak/schema.h"

namespace soak {
namespace {

using support::Message;

// What follows the first field of that name. Bodies are searched, since parsing them would cost more than all else.
std::string_view after(std::string_view text, std::string_view field) {
  const size_t at = text.find(fmt::format("\"{}\":", field));
  if (at == std::string_view::npos) throw std::logic_error(fmt::format("no {} in {:.300}", field, text));
  return text.substr(at + field.size() + 3);
}

int64_t number(std::string_view text, std::string_view field) {
  return std::stoll(std::string(after(text, field).substr(0, 20)));
}

Write write_in(std::string_view text, std::string_view key) {
  return {number(text, key), number(text, "version"), number(text, "token")};
}

// RabbitMQ has these as properties.
const std::string& header(const Message& message, const char* name, const char* property) {
  return message.headers.at(message.headers.contains(property) ? property : name);
}

Inclusion inclusion_in(std::string_view body) {
  Inclusion inclusion{.order = number(body, "key"), .customer = write_in(after(body, "buyer"), "key")};
  for (std::string_view rest = body; rest.find("\"line\":") != std::string_view::npos; rest = after(rest, "line"))
    inclusion.lines.insert(number(rest, "line"));
  return inclusion;
}

int64_t file_event(const Message& message, std::string_view body, const std::string& id, Received& received) {
  const std::string& type = header(message, "type", "@type");
  const bool logged = message.headers.contains("position");
  const int64_t key = number(body, "key");
  if (message.key != std::to_string(key)) throw std::logic_error("a message has the wrong key: " + message.key);
  if (type == "Arrived") {
    received.announcements.push_back({number(body, "guest"), key, id});
  } else if (type == "Reminder" && !logged) {
    received.resends.push_back({key, number(body, "tries"), id});
  } else {
    received.events.push_back({write_in(body, "key"), id});
    if (type == "Ordered") received.inclusions.push_back(inclusion_in(body));
  }
  return logged ? number(body, "token") : 0;
}

void require_no_secret(const Message& message) {
  const auto tells = [](std::string_view text) { return text.find(Accounts::kSecret) != std::string_view::npos; };
  if (tells(message.key) || (message.value && tells(*message.value)) ||
      std::ranges::any_of(message.headers, [&](const auto& header) { return tells(header.second); }))
    throw std::logic_error("a secret has leaked to " + message.topic);
}

}  // namespace

int64_t file_message(const Message& message, Received& received) {
  require_no_secret(message);
  constexpr std::string_view kLedger = ".ledger_";
  const size_t ledger_at = message.topic.find(kLedger);
  const bool is_change = ledger_at != std::string::npos;
  const bool is_tombstone = !message.value || message.value->empty();
  if (is_change && is_tombstone) return 0;
  const std::string_view body = message.value.value();
  const std::string& id = header(message, "id", "@message_id");
  if (message.topic.ends_with(".dead")) {
    received.dead_letters.push_back({{number(after(body, "key"), "id")}, id});
    return 0;
  }
  if (!is_change) return file_event(message, body, id, received);
  const char op = after(body, "op").at(1);
  const Write write = op == 't' ? Write() : write_in(after(body, op == 'd' ? "before" : "after"), "id");
  const int table = std::stoi(message.topic.substr(ledger_at + kLedger.size()));
  if (table == 0 &&
      after(body, "after").find(fmt::format("\"{}{}\"", Accounts::kMask, write.token)) == std::string::npos)
    throw std::logic_error(fmt::format("the mask is wrong in {:.300}", body));
  received.changes.push_back({op, {write, id}, table, message.partition});
  return op == 'c' || op == 'u' ? write.token : 0;
}

}  // namespace soak
