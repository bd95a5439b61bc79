#pragma once

#include <set>
#include <vector>

#include "tests/simulation/server.h"

namespace simulation {

// The shop: it writes rows, moves their keys, prepares XA branches and changes tables. It borrows `dice`.
class Application {
 public:
  explicit Application(Dice& dice) : dice_(dice), bad_one_in_(dice.pick({0, 0, 15, 60})) {}

  Tables first_rows();
  // Logs one transaction.
  void write(Server& server);
  // Makes every row sendable, as an operator would.
  void correct_rows(Server& server);
  void decide_branches(Server& server);
  void grant_tables(Server& server);

  bool renames_secrets = false;        // set once a checkpoint has the rule that excludes them
  bool renames_named_columns = false;  // a rule cannot know of a rename before its first start

 private:
  // A transaction as it is written, with the tables as it has left them so far.
  struct Draft {
    Transaction transaction;
    Tables tables;
    int32_t number = 0;
    std::set<std::pair<size_t, int32_t>> deleted;

    void add(const Change& change);
  };

  void insert(Draft& draft, size_t table);
  void change_row(Draft& draft, size_t table);
  int32_t free_key(const Draft& draft, size_t table);
  Transaction random_rows(const Server& server);
  size_t pick_table(const Server& server, std::string_view database);
  void alter_table(Server& server);
  void replace_table(Server& server);

  Dice& dice_;
  const int bad_one_in_;
  int32_t next_uid_ = 1;
  int next_table_name_ = 10;
  std::vector<size_t> branches_;  // where each was prepared
};

}  // namespace simulation
