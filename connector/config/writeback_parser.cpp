#include "connector/config/writeback_parser.h"

#include <fmt/format.h>

#include "base/words.h"
#include "connector/config/addresses.h"
#include "connector/config/names.h"

namespace connector {
namespace {

std::vector<Condition> parse_assignments(const Setting& table) {
  std::vector<Condition> assignments = parse_conditions(table);
  for (const Condition& each : assignments) {
    if (each.any_of.size() + (each.or_null ? 1 : 0) == 1 && !each.or_not_null) continue;
    table.fail(fmt::format("must give `{}` one value", each.column.name), "write a value, or { null = true }");
  }
  return assignments;
}

Unless parse_unless(const Setting& table, const Setting& password) {
  table.allow_only({"url", "table", "match"});
  const Setting& name = table.require("table", R"("inventory.reservation")");
  const binlog::TablePattern pattern = parse_table(name.text(), name.subject());
  if (pattern.text().find('*') != std::string::npos)
    name.fail("cannot have a *", "name one table, or a view over the shards");
  Unless unless{.table = {pattern.database, pattern.table}, .match = parse_match(table)};
  if (const Setting* url = table.find("url")) {
    unless.endpoint = parse_endpoint(*url, password);
  }
  return unless;
}

}  // namespace

MarkSent parse_mark_sent(const Setting& setting) {
  MarkSent mark;
  if (setting.kind != Setting::Kind::table) {
    mark.remove = base::choose(setting.scalar(), {"delete"}, setting.subject()) == 0;
    return mark;
  }
  setting.allow_only({"from", "set", "stamp"});
  if (const Setting* set = setting.find("set")) mark.set = parse_assignments(*set);
  if (const Setting* stamp = setting.find("stamp")) mark.stamp = parse_column(stamp->text(), *stamp);
  if (const Setting* from = setting.find("from")) mark.from = parse_conditions(*from);
  if (mark.set.empty() && !mark.stamp)
    setting.fail("changes nothing", R"(add set = { status = 1 }, or write "delete")");
  return mark;
}

Resend parse_resend(const Setting& table, const Setting& password) {
  table.allow_only({"where", "every", "max_rows", "unless", "count", "limit", "give_up"});
  const Setting& where = table.require("where", R"("status = 0 AND created_at < NOW() - INTERVAL 1 MINUTE")");
  Resend resend{.origin = table.origin, .where = std::string(base::trim(where.text()))};
  if (resend.where.empty()) where.fail("is empty", "write an SQL condition");
  if (const Setting* every = table.find("every")) {
    resend.every = every->duration();
    if (resend.every.count() == 0) every->fail("is zero", R"(write a time such as "1m")");
  }
  if (const Setting* max_rows = table.find("max_rows")) resend.max_rows = max_rows->positive_number();
  if (const Setting* unless = table.find("unless")) resend.unless = parse_unless(*unless, password);
  if (const Setting* count = table.find("count")) resend.count = parse_column(count->text(), *count);
  if (const Setting* limit = table.find("limit")) {
    table.require("count", R"("retry_count", the column that `limit` is held against)");
    resend.limit = limit->positive_number();
  }
  if (const Setting* give_up = table.find("give_up")) {
    table.require("limit", "5, after which to give up");
    resend.give_up = parse_assignments(*give_up);
  }
  return resend;
}

}  // namespace connector
