#pragma once

#include <amqp.h>

#include <string_view>

// Views in both directions. rabbitmq-c does not write to what it is given.
namespace sinks::amqp {

inline amqp_bytes_t bytes(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }

inline std::string_view view(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

inline amqp_table_entry_t text_field(std::string_view name, std::string_view value) {
  return {bytes(name), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes(value)}}};
}

inline amqp_table_t table(auto& fields) { return {static_cast<int>(fields.size()), fields.data()}; }

}  // namespace sinks::amqp
