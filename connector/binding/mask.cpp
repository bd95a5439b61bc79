#include "connector/binding/mask.h"

#include <fmt/format.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "base/utf8.h"

namespace connector {
namespace {

// The start of a text that has at most `units` of Java's, which counts two for a character beyond U+FFFF.
std::string_view first_units(std::string_view utf8, size_t units) {
  size_t end = 0;
  while (end < utf8.size()) {
    const auto lead = static_cast<unsigned char>(utf8[end]);
    const size_t weight = lead >= 0xF0 ? 2 : 1;
    if (units < weight) break;
    units -= weight;
    end += lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  }
  return utf8.substr(0, end);
}

// What ObjectOutputStream writes for a String.
void append_java_object(std::string& out, std::string_view utf8) {
  std::string bytes;
  for (const char16_t unit : base::to_utf16(utf8)) {
    if (unit >= 0x800) bytes += static_cast<char>(0xE0 | (unit >> 12));
    const bool is_ascii = unit > 0 && unit < 0x80;
    if (!is_ascii) bytes += static_cast<char>(unit >= 0x800 ? 0x80 | ((unit >> 6) & 0x3F) : 0xC0 | (unit >> 6));
    bytes += static_cast<char>(is_ascii ? unit : 0x80 | (unit & 0x3F));
  }
  const bool is_long = bytes.size() > UINT16_MAX;
  out.append("\xAC\xED\x00\x05", 4) += is_long ? '\x7C' : '\x74';
  for (int shift = is_long ? 56 : 8; shift >= 0; shift -= 8) out += static_cast<char>(bytes.size() >> shift);
  out += bytes;
}

class MaskedColumn final : public Computed {
 public:
  // `length` is the column's, or 0.
  MaskedColumn(Mask mask, binlog::Column column, size_t index, size_t length)
      : mask_(std::move(mask)), column_(std::move(column)), index_(index), length_(length) {
    if (mask_.kind == Mask::Kind::hash) digest_ = base::Digest::named(mask_.algorithm);
    if (mask_.kind == Mask::Kind::stars) masked_.assign(mask_.count, '*');
  }

  binlog::Value evaluate(const Subject& subject) override {
    if (mask_.kind == Mask::Kind::stars) return binlog::Text{masked_};
    const binlog::Value value = subject.row.value(index_, cell_);
    if (const auto* bytes = std::get_if<binlog::Bytes>(&value))
      return binlog::Bytes{bytes->data.substr(0, mask_.count)};
    const auto* text = std::get_if<binlog::Text>(&value);
    if (text == nullptr) return value;
    if (mask_.kind == Mask::Kind::length) return binlog::Text{first_units(text->utf8, mask_.count)};
    masked_ = mask_.salt;
    mask_.hashes_java_object ? append_java_object(masked_, text->utf8) : void(masked_ += text->utf8);
    const std::string sum = digest_->of(masked_);
    masked_.clear();
    base::append_hex(masked_, sum);
    return binlog::Text{std::string_view(masked_).substr(0, length_ == 0 ? masked_.size() : length_)};
  }

  const binlog::Column* column() const override { return &column_; }

 private:
  Mask mask_;
  binlog::Column column_;
  size_t index_;
  size_t length_;
  std::optional<base::Digest> digest_;
  std::string cell_;
  std::string masked_;
};

// What Debezium takes for a column's length; 0 for none.
size_t declared_length(const binlog::Column& column) {
  if (column.type == binlog::ColumnType::enumeration) return 1;
  return column.type == binlog::ColumnType::set ? (2 * column.labels.size()) - 1 : column.declared.size;
}

}  // namespace

void apply_mask(const Mask& mask, const binlog::TableDef& table, size_t column, bool quirks, RecordField& member) {
  const binlog::Column& masked = table.columns[column];
  const size_t length = declared_length(masked);
  const bool cuts = mask.kind == Mask::Kind::length;
  if (cuts && length > 0 && length <= mask.count) return;
  member.parameter =
      cuts ? std::pair("truncateLength", std::to_string(mask.count)) : std::pair("masked", std::string("true"));
  if (member.type == ValueType::text || (cuts && member.type == ValueType::bytes)) {
    member.source = std::make_shared<MaskedColumn>(mask, masked, column, length);
  } else if (!quirks) {
    throw base::ConfigError(fmt::format("{}: a mask suits only text, which {}.{} is not", mask.columns.front().origin,
                                        table.name.text(), masked.name),
                            "put the column in `exclude_columns`, or use `replace`");
  }
}

}  // namespace connector
