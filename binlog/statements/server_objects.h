#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "binlog/client/session.h"
#include "binlog/schema/grants.h"
#include "binlog/statements/program.h"

namespace binlog {

// The views, triggers and routines that the server has now, as far as the account can see them. It remembers every
// answer, and references to them last until `forget`. One thread.
class ServerObjects {
 public:
  ServerObjects(std::function<Session&()> session, bool fold_case)
      : connect_(std::move(session)), fold_case_(fold_case) {}

  const Grants& grants();
  // Views, functions and procedures.
  const std::set<Object>& listed();
  bool is_built_in(const std::string& function);
  // Whether a routine that is not listed may be there all the same.
  bool may_hide(const Object& routine);
  // The triggers of a table or, without the TRIGGER privilege, of its whole database. Nothing if those are hidden too.
  const std::optional<std::vector<Object>>& triggers_near(const TableName& table);
  // Null if the account may not read it.
  ProgramPtr program(const Object& object);
  bool has_column(const TableName& table, const std::string& column);

  // Whether the server has been asked anything since the last call.
  bool take_asked() { return std::exchange(asked_, false); }
  void forget() { answers_ = {}; }

 private:
  struct Answers {
    std::optional<Grants> grants;
    std::optional<std::set<Object>> listed;
    std::map<std::string, bool> built_in;
    std::map<TableName, std::optional<std::vector<Object>>> triggers;
    std::map<Object, ProgramPtr> programs;
    std::map<std::pair<TableName, std::string>, bool> columns;
  };

  Session& session();
  std::vector<Object> ask_for(Object::Kind kind, const std::string& query);
  std::optional<std::vector<Object>> loaded_triggers(const TableName& table);
  ProgramPtr show_create(const Object& object);

  std::function<Session&()> connect_;
  bool fold_case_;
  bool asked_ = false;
  Answers answers_;
  std::map<Object, std::string> spellings_;  // of triggers, whose names the server tells apart by case
};

}  // namespace binlog
