#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "binlog/gate/gate.h"
#include "binlog/scan/table_reader.h"
#include "binlog/search/log_inspector.h"
#include "binlog/stream/transaction_source.h"
#include "connector/pipeline/stop_position.h"
#include "connector/setup/preflight.h"
#include "connector/writeback/due_rows.h"
#include "connector/writeback/row_writer.h"

namespace connector {

// All that the pipeline asks of MySQL, from one connection to the source until the next outage.
// Calls throw Outage or Fault. What it makes borrows from it.
class Database {
 public:
  struct Facts {
    std::string label;  // host:port
    std::string uuid;
    uint32_t server_id = 0;
    bool fold_case = false;
    bool logs_cascades = false;
    std::chrono::seconds log_retention{0};  // 0 if logs do not expire
  };

  virtual ~Database() = default;

  virtual const Facts& facts() const = 0;

  // These are for the thread that starts the stream, and then for the thread that reads it.

  virtual std::vector<binlog::TableName> list_tables() = 0;
  // Throws unless the log tells all that happens to these tables. If it `has_told` before, and now leaves writes out
  // without a trace, that is a HeldFault.
  virtual void require_full_log(std::span<const binlog::TableName> captured, bool has_told) = 0;
  virtual std::vector<binlog::ForeignKey> cascading_keys(std::span<const binlog::TableName> tables) = 0;
  virtual std::vector<binlog::TablePtr> definitions(std::span<const binlog::TableName> tables) = 0;
  // Throws the first problem of the preflight, and logs what else a user should know.
  virtual void inspect(const Naming& naming, std::span<const binlog::TablePtr> captured, Duties duties) = 0;
  virtual binlog::LogInspector& log() = 0;
  // As binlog::Definitions::settle_start.
  virtual binlog::SchemaStep settle_start(const binlog::Position& now) = 0;
  // `start` tells which kind of position the stream keeps. Throws Fault if `point` cannot be told in it.
  virtual StopPosition stop_position(const binlog::Point& point, const binlog::Position& start) = 0;
  // The gate of the source and its readers.
  virtual std::unique_ptr<binlog::Gate> open_gate(const std::stop_token& stop) = 0;
  // Returns once the server has agreed to send from there.
  virtual std::unique_ptr<binlog::TransactionSource> follow(binlog::StreamOptions options) = 0;

  // Any thread may call these.

  virtual std::unique_ptr<binlog::Gate> new_source_gate() = 0;
  virtual std::unique_ptr<binlog::TableReader> new_table_reader() = 0;
  virtual std::unique_ptr<DueRows> new_due_rows() = 0;
  virtual std::unique_ptr<RowWriter> new_row_writer(const std::stop_token& stop) = 0;
};

// Throws Outage or Fault. A stop request breaks all of the result's connections but those that were given their own.
using Connect = std::function<std::unique_ptr<Database>(const std::stop_token& stop)>;

}  // namespace connector
