#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <unordered_map>

#include "binlog/client/log_reader.h"
#include "binlog/gate/target.h"
#include "binlog/search/prepare_search.h"
#include "binlog/statements/indirect_writes.h"
#include "binlog/stream/definitions.h"
#include "binlog/stream/group.h"

namespace binlog {

// Follows a server's log. It borrows `source`, whose own session it uses, and `latest`, which it updates.
class Stream final : public TransactionSource {
 public:
  // Returns once the server has agreed to send from there.
  Stream(Source& source, LatestTransactions& latest, StreamOptions options);

  const StreamItem& current() const override { return item_; }
  const StreamItem& next() override;
  void reconsider_tables() override { definitions_.reconsider_tables(); }

 private:
  struct Branch {
    std::shared_ptr<const Position> before;
    Group group;
  };

  const FilePosition& here() const { return log_.state().here(); }
  const StreamItem& yield(const Transaction* transaction);
  bool is_at_log_end() const;
  void require_log_up_to(const FilePosition& place) const;
  void gather(Group& group, const LogEntry& entry, const LogParser& log);
  void gather_statement(Group& group, const Statement& statement);
  void check_statement(const Statement& statement, const Effect& effect);
  void map_table(Group& group, std::string_view table_map, bool is_in_branch);
  void map_watched_table(Group& group, const Event& rows);
  void finish(Ending ending);
  void hold_prepared();
  void decide_prepared(bool committed);
  void reread_prepared();

  Source& source_;
  LatestTransactions& latest_;
  const uint32_t source_id_;
  StreamItem item_;  // while a transaction is gathered, both its positions are the one before
  Position published_;
  Position rows_after_;
  Captures captures_;
  const std::set<TableName>* watched_;
  std::filesystem::path spill_directory_;
  Definitions definitions_;
  PrepareSearch prepare_search_;
  LogReader log_;
  IndirectWrites indirect_writes_;
  Group group_;
  // Of the open transaction: the maps of watched tables, by id, and for an XA branch all the tables that it writes.
  std::map<uint64_t, std::string> watched_maps_;
  std::set<TableName> branch_tables_;
  bool has_statement_ = false;
  EmptyBranches empty_branches_;
  std::list<Branch> prepared_;  // oldest first
  std::unordered_map<std::string, std::list<Branch>::iterator> branches_;
  size_t prepared_memory_ = 0;
  std::string scratch_;
};

}  // namespace binlog
