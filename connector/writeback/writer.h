#pragma once

#include <map>
#include <span>
#include <stop_token>
#include <string>

#include "binlog/client/session.h"
#include "binlog/value/table.h"
#include "connector/config/config.h"

namespace connector {

const binlog::Endpoint& writer_endpoint(const SourceConfig& source);

// The only thing that writes to MySQL. It never waits for a row's lock, so it can neither hold up the application for
// long nor deadlock with it. One thread. Calls throw as a Session does.
class Writer {
 public:
  struct Statement {
    std::string action;  // what follows UPDATE t SET; empty to delete
    std::string condition;
  };

  // Throws Fault if the server is a replica. Borrows `config`.
  Writer(const Config& config, const std::stop_token& stop);

  binlog::Session& session() { return session_; }
  // As it is on the writer; null if it is gone.
  binlog::TablePtr table(const binlog::TableName& name);

  // Changes the rows that have these keys and meet the condition. Returns the keys of those that were locked.
  std::vector<std::string> change(const binlog::TableName& table, std::span<const std::string> key_columns,
                                  std::span<const std::string> keys, const Statement& statement);
  // Throws if the account may not run the statement. Changes nothing.
  void rehearse(const binlog::TableName& table, const Statement& statement);

 private:
  bool try_change(const binlog::TableName& table, const std::string& rows, const Statement& statement);

  const Config& config_;
  binlog::Session session_;
  std::map<binlog::TableName, binlog::TablePtr> tables_;
};

}  // namespace connector
