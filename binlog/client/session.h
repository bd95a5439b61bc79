#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/endpoint.h"
#include "binlog/client/flavor.h"
#include "binlog/wire/malformed.h"
#include "binlog/wire/table_name.h"

namespace binlog {

class Connection;

// The server refused a statement.
class SqlError : public base::Fault {
 public:
  SqlError(unsigned code, const std::string& cause, std::string fix);
  unsigned code() const { return code_; }
  // The account lacks a privilege.
  bool denied() const;
  // Another session's lock was in the way, so the same statement may work later.
  bool contended() const;
  bool read_only() const;
  // It ran past its MAX_EXECUTION_TIME.
  bool timed_out() const;
  // A table or column that it names does not exist.
  bool missing() const;

 private:
  unsigned code_;
};

// Throws Outage for an SqlError that is contended or timed out, for a caller that has no better way to try again.
void throw_if_passing(const base::Fault& fault);

// A whole result, as text. NULL reads as an empty string.
struct Result {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;

  // The value under a heading; empty if there is no such column.
  std::string at(size_t row, std::string_view column) const;
};

// A plain SQL connection: utf8mb4, autocommit, UTC and an empty sql_mode. For one thread at a time.
// Calls throw Outage if the server is away or once `stop` is requested, after which the session is of no more use,
// SqlError if the statement is at fault, and Rebuff for any other error.
class Session {
 public:
  // The views last until the callback returns. NULL is a view whose data() is null.
  using RowHandler = std::function<void(std::span<const std::string_view>)>;

  static constexpr std::chrono::seconds kPatience{60};

  // A server that says nothing for `patience` counts as away.
  Session(const Endpoint& endpoint, const std::stop_token& stop, std::chrono::seconds patience = kPatience);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  Result query(std::string_view sql);
  // The first value of the first row; empty if it is NULL or there is none.
  std::string value(std::string_view sql);
  // Hands over each row as it arrives. The handler must not use this session.
  void each_row(std::string_view sql, const RowHandler& handler);
  // Returns the number of rows changed.
  uint64_t execute(std::string_view sql);

  const Endpoint& endpoint() const;
  const Flavor& flavor() const;
  const Dialect& dialect() const { return flavor().dialect(); }

 private:
  friend class Dump;

  std::unique_ptr<Connection> connection_;
};

// Users' text for a Session's SQL.
std::string quote_name(std::string_view name);
std::string quote_name(const TableName& name);
std::string quote_text(std::string_view utf8);
std::string quote_bytes(std::string_view bytes);
// For a GRANT that a message suggests.
std::string quote_account(std::string_view user);

}  // namespace binlog
