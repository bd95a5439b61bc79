#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "connector/include/include_resolver.h"
#include "connector/rules/compiled_template.h"

namespace connector {

// One `include`, compiled for one parent table. It holds the texts that the parent's stencils take from it, so it must
// not move. It borrows the config. One thread.
class CompiledInclude {
 public:
  // Throws ConfigError.
  CompiledInclude(const Config& config, const RuleConfig& rule, const Include& include, const binlog::TableDef& parent,
                  bool fold_case);
  CompiledInclude(const CompiledInclude&) = delete;
  CompiledInclude& operator=(const CompiledInclude&) = delete;

  const Include& config() const { return include_; }
  const binlog::TableName& table() const { return table_; }

  // These give where `load` will leave its text, which is empty for NULL and where there is no row.
  // The JSON of its fields: a list, or one object.
  const std::optional<std::string>& member() const { return member_; }
  // One column of its one row.
  const std::optional<std::string>& lend(ColumnName column, bool json);

  // Fits it to a definition of the included table. Throws ConfigError for a missing column.
  void compile(const binlog::TablePtr& table);
  // Throws as `compile` does, and as IncludeResolver and CompiledTemplate do.
  void load(const binlog::Change& parent, IncludeResolver& relatives);

 private:
  struct Loan {
    ColumnName column;
    bool json = false;
    std::optional<CompiledTemplate> stencil;
    std::optional<std::string> text;
  };

  void add(const binlog::Row& row, const binlog::TablePtr& table);

  const Include& include_;
  const std::string& time_zone_;
  binlog::TableName table_;
  std::vector<size_t> parent_columns_;
  binlog::TablePtr compiled_for_;
  std::optional<CompiledTemplate> fields_;
  std::deque<Loan> loans_;
  std::optional<std::string> member_;
  size_t rows_ = 0;
  std::string buffer_;
  std::string scratch_;
};

}  // namespace connector
