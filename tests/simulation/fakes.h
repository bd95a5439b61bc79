#pragma once

#include "connector/pipeline/database.h"
#include "tests/simulation/history.h"
#include "tests/simulation/process.h"

// The fakes of MySQL.
namespace simulation {

// Trouble that holds calls up, until it is taken away.
struct Freezes {
  bool source = false;  // every query
  bool chunks = false;  // only those of a snapshot
};

// What all the fakes of one connection share. It borrows all of it.
struct Link {
  Process& process;
  Fibers& fibers;
  Dice& dice;
  Server& server;
  History& history;
  const Freezes& freezes;
  std::stop_token stop;
  int generation = 0;  // of the server that it was made to

  // One round trip. Throws Outage.
  void query() const {
    process.hang_while(freezes.source, stop);
    process.step(stop);
    require_same_server();
  }

  void require_same_server() const {
    if (generation != server.generation()) process.fail("a server that is gone");
  }
};

std::unique_ptr<connector::Database> fake_database(const Link& link, bool has_reader);
std::unique_ptr<binlog::TransactionSource> fake_stream(const Link& link, binlog::StreamOptions options);
std::unique_ptr<binlog::TableReader> fake_table_reader(const Link& link);
std::unique_ptr<connector::DueRows> fake_due_rows(const Link& link);
std::unique_ptr<connector::RowWriter> fake_row_writer(const Link& link);

// The number of the table with this name; empty if there is none.
std::optional<size_t> find_table(const std::vector<Schema>& schemas, const binlog::TableName& name);

}  // namespace simulation
