#include "binlog/search/rename_search.h"

#include <algorithm>

#include "binlog/client/log_reader.h"
#include "binlog/search/logged_statements.h"

namespace binlog {

std::vector<Effect> renames_since(Source& source, const Position& from) {
  const FilePosition end = log_status(source.session()).end;
  std::vector<Effect> effects;
  std::string scratch;
  LogReader log(source, from, Dump::End::stop);
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::statement) {
      Effect effect = Catalog(source.settings().fold_case()).apply(read_statement(*entry, log.state(), scratch));
      if (std::ranges::any_of(effect.successions, &Succession::is_rename) || !effect.renamed_columns.empty() ||
          !effect.refilled.empty())
        effects.push_back(std::move(effect));
    }
    if (log.state().here().covers(end)) break;
  }
  return effects;
}

}  // namespace binlog
