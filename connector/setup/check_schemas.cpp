#include "connector/setup/check_schemas.h"

#include <fmt/format.h>

#include <map>

#include "base/words.h"
#include "connector/registry/http_registry.h"
#include "connector/rules/compile.h"

namespace connector {
namespace {

using Level = Finding::Level;

// Each schema comes with the line of its rule. A rule that does not fit its table is another check's to report.
std::map<SubjectSchema, std::string> schemas_of_rules(const Naming& naming, std::span<const binlog::TablePtr> tables) {
  const Identities identities(*naming.config, {}, naming.fold_case);
  std::map<binlog::TableName, binlog::TablePtr> by_name;
  for (const binlog::TablePtr& table : tables) by_name[binlog::stored_name(table->name, naming.fold_case)] = table;
  std::map<SubjectSchema, std::string> schemas;
  for (const binlog::TablePtr& table : tables) {
    passes([](const Finding&) {},
           [&] {
             std::vector<base::ConfigError> doubts;
             for (const CompiledRule& rule : compile_rules(naming, identities, table, doubts)) {
               for (CompiledInclude& include : rule.builder->includes()) {
                 if (!by_name.contains(include.table())) return;
                 include.compile(by_name.at(include.table()));
               }
               for (SubjectSchema& schema : rule.builder->schemas())
                 schemas.emplace(std::move(schema), rule.bound->config->origin);
             }
           });
  }
  return schemas;
}

}  // namespace

void check_schemas(const Naming& naming, std::span<const binlog::TablePtr> tables, bool is_new,
                   const std::stop_token& stop, const Reporter& report) {
  const auto schemas =
      naming.config->registry ? schemas_of_rules(naming, tables) : std::map<SubjectSchema, std::string>();
  if (schemas.empty()) return;
  HttpRegistry registry(*naming.config, stop);
  size_t fitting = 0;
  for (const auto& [schema, origin] : schemas) {
    if (const auto moves = schema.is_key ? registry.foresee_key(schema) : std::nullopt)
      report({is_new ? Level::problem : Level::warning, fmt::format("{}: {}", origin, moves->what()), moves->fix()});
    try {
      registry.require_compatible(schema);
      ++fitting;
    } catch (const base::Fault& fault) {
      // The rows before the table's DDL can still be sent.
      report({Level::hold, fmt::format("{}: {}", origin, fault.what()), fault.fix()});
    }
  }
  if (fitting > 0) report({Level::ok, fmt::format("{} takes {}", registry.label(), base::counted(fitting, "schema"))});
}

}  // namespace connector
