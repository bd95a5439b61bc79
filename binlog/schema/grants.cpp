#include "binlog/schema/grants.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "base/letter_case.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

// A grant on a whole database names it by a LIKE pattern.
bool is_like(const std::string& name, std::string_view like) {
  std::string glob;
  for (size_t i = 0; i < like.size(); ++i) {
    if (like[i] == '%' || like[i] == '_') {
      glob += like[i] == '%' ? '*' : '?';
    } else {
      if (like[i] == '\\' && i + 1 < like.size()) ++i;
      glob += {'\\', like[i]};
    }
  }
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

bool covers(const TableName& scope, const TableName& table) {
  if (scope.database.empty()) return true;
  if (!scope.table.empty()) return scope == table;
  return !table.database.empty() && is_like(table.database, scope.database);
}

}  // namespace

Grants::Grants(Session& session) {
  for (const auto& row : session.query("SHOW GRANTS").rows) read(row.front());
  const std::string account = session.value("SELECT CURRENT_USER()");
  const size_t at = account.rfind('@');
  account_ = quote_name(account.substr(0, at)) + '@' + quote_name(account.substr(at + 1));
}

void Grants::read(std::string_view line) {
  Lexer sql({line}, false);
  const bool revoked = sql.take().is("REVOKE");
  std::vector<std::string> privileges(1);
  for (; !sql.done() && !sql.peek().is("ON"); sql.skip()) {
    if (sql.peek().is(",")) {
      privileges.emplace_back();
    } else {
      privileges.back() += (privileges.back().empty() ? "" : " ") + base::lower_case(sql.peek().raw);
    }
  }
  // Roles have no ON, and routines and proxies have no dot after their first word.
  if (!sql.accept("ON") || !sql.peek_second().is(".")) return;
  TableName scope;
  if (!sql.accept("*")) scope.database = sql.name();
  sql.take();
  if (!sql.accept("*")) scope.table = sql.name();
  for (std::string& privilege : privileges) grants_.push_back({std::move(privilege), scope, revoked});
}

bool Grants::allow(std::string_view privilege, const TableName& table) const {
  bool global = false;
  bool revoked = false;
  for (const Grant& grant : grants_) {
    if ((grant.privilege != privilege && grant.privilege != "all privileges") || !covers(grant.scope, table)) continue;
    if (!grant.revoked && !grant.scope.database.empty()) return true;
    (grant.revoked ? revoked : global) = true;
  }
  return global && !revoked;
}

std::string Grants::remedy(std::string_view privilege, std::string_view on) const {
  return fmt::format("GRANT {} ON {} TO {}", privilege, on, account_);
}

}  // namespace binlog
