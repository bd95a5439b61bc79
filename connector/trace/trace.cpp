#include "connector/trace/trace.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/words.h"
#include "connector/pipeline/server_database.h"
#include "connector/pipeline/startup.h"
#include "connector/trace/examiner.h"

namespace connector {
namespace {

// Items between two looks at the progress.
constexpr uint64_t kProgressStep = 1024;

bool has_rule(const Config& config, const binlog::TableName& table, bool fold_case) {
  return std::ranges::any_of(config.rules,
                             [&](const RuleConfig& rule) { return rule.tables.matches(table, fold_case); });
}

// The traced tables that are there now.
std::vector<binlog::TableName> require_tables(const Config& config, const binlog::TablePattern& pattern,
                                              Database& database) {
  const bool fold_case = database.facts().fold_case;
  std::vector<binlog::TableName> tables = database.list_tables();
  std::erase_if(tables, [&](const auto& table) { return !has_rule(config, table, fold_case); });
  std::vector<std::string> names(tables.size());
  std::ranges::transform(tables, names.begin(), &binlog::TableName::text);
  std::erase_if(tables, [&](const auto& table) { return !pattern.matches(table, fold_case); });
  // The log may have the rows of a table that is gone.
  if (!tables.empty() || has_rule(config, {pattern.database, pattern.table}, fold_case)) return tables;
  throw base::ConfigError(fmt::format("--table: no rule sends {}", pattern.text()),
                          base::suggest(pattern.text(), names));
}

// Empty if the checkpoint speaks of this log.
std::string doubt_of(const std::optional<Checkpoint>& checkpoint, binlog::LogInspector& log) {
  if (!checkpoint) return "the sink has no checkpoint of this name";
  try {
    confirm_log(*checkpoint, log);
  } catch (const base::Fault& fault) {
    return fault.what();
  } catch (const base::Outage& outage) {
    spdlog::warn("the source may lack some changes, as `run` would wait for {}", outage.what());
  }
  return "";
}

// Leaves the traced tables unread while their columns are unknown, since each try searches the logs anew.
class Blind {
 public:
  explicit Blind(const binlog::TablePattern& tables)
      : stem_(base::lower_case(tables.table.substr(0, tables.table.find_first_of("*#`\"")))) {}

  bool is_down() const { return is_down_; }

  void lower(const binlog::StreamItem& item, const base::Fault& why, binlog::TransactionSource& stream) {
    spdlog::warn("changes are left out from {} up to the table's next DDL: {}; fix: {}", item.before.text(), why.what(),
                 why.fix());
    is_down_ = true;
    stream.reconsider_tables();
  }

  void follow(const binlog::Transaction& transaction, binlog::TransactionSource& stream) {
    if (!is_down_ || base::lower_case(transaction.ddl).find(stem_) == std::string::npos) return;
    is_down_ = false;
    stream.reconsider_tables();
  }

 private:
  std::string stem_;
  bool is_down_ = false;
};

void read_log(Start& start, const StopPosition& end, Blind& blind, Examiner& examiner, Status& status) {
  binlog::TransactionSource& stream = *start.stream;
  uint64_t length = 0;
  for (uint64_t count = 0; !end.is_reached(stream.current(), base::system_scheduler()); ++count) {
    const binlog::StreamItem& item = stream.next();
    if (count % kProgressStep == 0) {
      const uint64_t left = end.distance(item.after, item.here, {});
      length = std::max(length, left);
      status.update([&](StatusReport& report) { report.task = {"searching the log", length - left, length}; });
    }
    if (item.transaction == nullptr) continue;
    if (!item.transaction->ddl.empty()) {
      start.tables->follow(*item.transaction, true);
      blind.follow(*item.transaction, stream);
    }
    try {
      if (item.unreadable) std::rethrow_exception(item.unreadable);
    } catch (const binlog::UnknownColumns& why) {
      blind.lower(item, why, stream);
    } catch (const base::Fault& why) {
      examiner.report_unreadable(item, why);
    }
    examiner.examine(item);
  }
}

}  // namespace

void trace_row(Config config, const TraceQuestion& question, const std::optional<sinks::State>& stored, Status& status,
               const std::stop_token& stop, const TraceReporter& report) {
  config.source.gate = false;
  config.source.readers.clear();
  if (!std::filesystem::exists(config.state_dir)) config.state_dir.clear();
  for (RuleConfig& rule : config.rules) rule.snapshot.reset();

  Blind blind(question.tables);
  Job job{.from = question.from,
          .to = binlog::Now(),
          .schema_dump = question.schema_dump,
          .replay = ReplayFilter(),
          .live = stored};
  Start start{connect_to_servers(config, status)(stop)};
  Database& database = *start.database;
  const Database::Facts& facts = database.facts();
  RowKey key(question.key);
  const std::vector<binlog::TableName> tables = require_tables(config, question.tables, database);
  for (const binlog::TablePtr& table : database.definitions(std::span(tables).first(tables.empty() ? 0 : 1)))
    key.require_fit(*table);
  job.traced = [&](const binlog::TableName& table) {
    const auto includes = [&](const RuleConfig& rule) {
      return std::ranges::any_of(rule.includes,
                                 [&](const Include& each) { return each.table.matches(table, facts.fold_case); });
    };
    return !blind.is_down() &&
           (question.tables.matches(table, facts.fold_case) || std::ranges::any_of(config.rules, includes));
  };

  std::optional<Checkpoint> checkpoint;
  if (stored) checkpoint = decode_state(*stored).checkpoint;
  const std::string doubt = doubt_of(checkpoint, database.log());
  base::Scheduler& scheduler = base::system_scheduler();
  Startup startup(config, job, scheduler, status, stop);
  startup.prepare(start, std::nullopt, stop);
  BatchQueue queue(scheduler, job.sizes, status, {});
  const Attempt attempt = startup.attempt_of(start, queue, std::nullopt, stop);
  Examiner examiner(attempt, question.tables, key, doubt.empty() ? &*checkpoint : nullptr, doubt, report);
  read_log(start, *startup.stop_position(), blind, examiner, status);
}

}  // namespace connector
