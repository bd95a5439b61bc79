#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shutdown.h"

namespace connector {

// The command line, as it was typed. Each command reads the part that it has flags for.
struct Arguments {
  std::string config;
  std::string url;
  std::string connector;
  std::string worker;
  std::vector<std::string> tables;
  std::string format = "json";
  std::string from;
  std::string to;
  std::string schema;
  std::string sink;
  std::string position;
  std::optional<std::string> only;
  std::optional<std::string> key;
  std::optional<std::string> rule;
  std::string table;
  std::optional<uint64_t> change;
  std::string where;
  std::string id;
  bool wait = false;
  bool cancel = false;
  bool dry_run = false;
  bool json = false;
};

// Each command returns when it is done or stopped, and throws ConfigError or a fault.
void tail(const Arguments& arguments, const base::Shutdown& shutdown);
void run(const Arguments& arguments, const base::Shutdown& shutdown);
void replay(const Arguments& arguments, const base::Shutdown& shutdown);
void trace(const Arguments& arguments, const base::Shutdown& shutdown);
void backfill(const Arguments& arguments, const base::Shutdown& shutdown);
void init(const Arguments& arguments, const base::Shutdown& shutdown);
void import_debezium(const Arguments& arguments, const base::Shutdown& shutdown);
void check(const Arguments& arguments, const base::Shutdown& shutdown);
void status(const Arguments& arguments, const base::Shutdown& shutdown);
void show_offset(const Arguments& arguments, const base::Shutdown& shutdown);
void set_offset(const Arguments& arguments, const base::Shutdown& shutdown);
void skip_offset(const Arguments& arguments, const base::Shutdown& shutdown);

}  // namespace connector
