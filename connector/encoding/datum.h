#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>

#include "binlog/value/value.h"

namespace connector {

// A value of one of Kafka Connect's types. Its views borrow as those of the Value that it was made from do.
// A uint64_t is one that no int64 holds.
using Datum = std::variant<binlog::Null, bool, int64_t, uint64_t, float, double, binlog::Decimal, binlog::Text,
                           binlog::Bytes, binlog::Geometry, binlog::Vector>;

// A Datum that has its own bytes. Copies share them.
class OwnedDatum {
 public:
  OwnedDatum() = default;
  // Not a geometry or a vector.
  explicit OwnedDatum(const Datum& datum) : datum_(datum) {
    if (auto* decimal = std::get_if<binlog::Decimal>(&datum_)) own(decimal->text);
    if (auto* text = std::get_if<binlog::Text>(&datum_)) own(text->utf8);
    if (auto* bytes = std::get_if<binlog::Bytes>(&datum_)) own(bytes->data);
  }

  const Datum& get() const { return datum_; }
  bool is_null() const { return datum_.index() == 0; }

 private:
  void own(std::string_view& view) { view = *(bytes_ = std::make_shared<const std::string>(view)); }

  Datum datum_;
  std::shared_ptr<const std::string> bytes_;
};

}  // namespace connector
