#include "tests/fuzz/expressions.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/assert.h"
#include "base/error.h"
#include "base/utf8.h"
#include "connector/expression/expression.h"
#include "connector/format/unsendable.h"

namespace fuzz {
namespace {

using namespace binlog;

// A column's name is one letter, which mutations find easily.
class Cells final : public connector::Inputs {
 public:
  explicit Cells(std::string_view bytes) : text_(bytes) {
    using enum ColumnType;
    base::repair_utf8(text_);
    const DateTime moment{{2025, 11, 2}, {.hour = 5, .minute = 30, .digits = 3, .microsecond = 5000}};
    const auto text = [](const char* name, uint32_t collation) {
      return Column{.name = name, .type = var_string, .charset = Charset::of_collation(collation)};
    };
    cells_ = {
        {{.name = "i", .size = 8}, INT64_MIN},
        {{.name = "k", .size = 4}, int64_t{3}},
        {{.name = "u", .is_unsigned = true, .size = 8}, UINT64_MAX},
        {{.name = "d", .type = decimal, .size = 10, .scale = 2}, Decimal{"-12.30"}},
        {{.name = "w", .type = decimal, .size = 65, .scale = 30},
         Decimal{"99999999999999999999999999999999999.999999999999999999999999999999"}},
        {{.name = "f", .type = float32}, 0.1F},
        {{.name = "g", .type = float64}, 1e300},
        {{.name = "y", .type = year}, uint64_t{2025}},
        {{.name = "a", .type = date}, Date{}},
        {{.name = "m", .type = datetime, .scale = 3}, moment},
        {{.name = "z", .type = timestamp, .scale = 3}, Timestamp{moment}},
        {{.name = "t", .type = ColumnType::time}, Time{true, 838, 59, 59}},
        {{.name = "j", .type = json}, Json{R"({"a": [1, 2.5e-300, {"b": "\"ä\n"}], "b": null})"}},
        {{.name = "p", .type = geometry}, Geometry{}},
        {text("s", 255), Text{text_}},
        {text("c", 45), Text{text_}},
        {text("h", 248), Text{text_}},
        {text("x", 54), Text{text_}},
        {text("l", 8), Text{"Zoë"}},
        {text("b", 63), Bytes{bytes}},
        {text("n", 33), Null{}},
    };
  }

  Value value(size_t input, std::string& /*scratch*/) const override { return cells_[input].second; }

  connector::Operand bind(const connector::Reference& reference) const {
    const auto found = std::ranges::find(cells_, reference.name, [](const auto& cell) { return cell.first.name; });
    if (found == cells_.end()) return {};
    return {static_cast<size_t>(found - cells_.begin()), found->first};
  }

 private:
  std::string text_;
  std::vector<std::pair<Column, Value>> cells_;
};

void check(const Value& value, const Column& type) {
  ASSERT_HOLDS(type.nullable || !std::holds_alternative<Null>(value));
  if (const auto* text = std::get_if<Text>(&value)) ASSERT_HOLDS(base::is_utf8(text->utf8));
  if (const auto* json = std::get_if<Json>(&value)) ASSERT_HOLDS(nlohmann::json::accept(json->text));
  if (const auto* decimal = std::get_if<Decimal>(&value)) ASSERT_HOLDS(nlohmann::json::accept(decimal->text));
}

}  // namespace

void expressions(std::string_view input) {
  const size_t end = std::min(input.find('\0'), input.size());
  const Cells cells(input.substr(std::min(end + 1, input.size())));
  try {
    connector::Computation computation(
        connector::Expression(input.substr(0, end), "fuzz:1"),
        [&](const connector::Reference& reference) { return cells.bind(reference); }, "America/New_York");
    ASSERT_HOLDS(base::is_utf8(computation.sql([](size_t) { return "c"; })));
    check(computation.evaluate(cells), computation.type());
    computation.require_condition();
    computation.holds(cells);
  } catch (const base::ConfigError& error) {
    ASSERT_HOLDS(!error.fix().empty() && base::is_utf8(error.what()));
  } catch (const connector::Unsendable& error) {
    ASSERT_HOLDS(base::is_utf8(error.what()));
  }
}

}  // namespace fuzz
