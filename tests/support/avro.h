#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace support {

// The id in a message with Confluent's framing. Throws if it has none.
uint32_t schema_id_in(std::string_view message);

// Turns messages in Confluent's framing into JSON. It shares no code with the program. One thread.
class AvroDecoder {
 public:
  // `schema_of` is asked once for each id.
  explicit AvroDecoder(std::function<std::string(uint32_t id)> schema_of) : schema_of_(std::move(schema_of)) {}

  // Throws at a spare byte.
  std::string decode(std::string_view message);

 private:
  struct Schema;

  std::function<std::string(uint32_t)> schema_of_;
  std::map<uint32_t, std::shared_ptr<const Schema>> schemas_;
};

}  // namespace support
