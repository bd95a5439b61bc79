#include "binlog/statements/indirect_writes.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/assert.h"
#include "binlog/schema/table_filter.h"

namespace binlog {

using Kind = Object::Kind;

// One search through all that a statement can set off.
class IndirectWrites::Walk {
 public:
  explicit Walk(IndirectWrites& owner)
      : server_(owner.server_), logged_(owner.logged_), pending_(owner.pending_), captured_(owner.captured_.table) {}

  void run(const Program& statement) {
    examine(statement, "its text");
    while (!queue_.empty() && !found_) {
      const auto [program, label] = std::move(queue_.front());
      queue_.pop_front();
      examine(*program, label);
    }
  }

  // Whether older logs could change the answer.
  bool in_doubt() const { return found_ ? hidden_view_.has_value() : doubt_.has_value(); }

  std::optional<std::string> reason() {
    if (!found_ || !hidden_view_) return found_ ? found_ : doubt_;
    return fmt::format(
        "{}, and {}", *found_,
        hidden("whether the view " + hidden_view_->text() + " leads there", "SHOW VIEW", quote_name(*hidden_view_)));
  }

 private:
  void examine(const Program& program, const std::string& label) {
    if (!program.understood) note(fmt::format("{} is not understood", label));
    for (const Write& write : program.writes) {
      for (const TableName& table : targets(write)) write_to(table, write.events, label);
    }
    for (const Object& routine : program.calls) call(routine);
    for (const TableName& name : program.mentions) read_from(name);
  }

  std::vector<TableName> targets(const Write& write) {
    if (write.column.empty()) return write.tables;
    for (const TableName& table : write.tables) {
      if (!changes_later({Kind::columns, table}) && server_.has_column(table, write.column)) return {table};
    }
    return write.tables;
  }

  void write_to(const TableName& table, unsigned events, const std::string& label) {
    if (!written_.emplace(table, events).second) return;
    const Object relation{Kind::relation, table};
    if (is_view(relation)) {
      const ProgramPtr view = definition(relation);
      if (!view && changes_later(relation)) return note_lost(relation);
      if (!view) return note(hidden("the view " + table.text(), "SHOW VIEW", quote_name(table)));
      // Views nest at most 61 deep, which bounds this.
      for (const TableName& source : view->sources) write_to(source, events, "the view " + table.text());
    } else if (captured_(table)) {
      found_ = fmt::format("{} writes {}", label, table.text());
    } else {
      fire_triggers(relation, events);
    }
  }

  void fire_triggers(const Object& table, unsigned events) {
    for (const Object& trigger : logged_.triggers_on(table.name)) fire(trigger, *logged_.find(trigger), events);
    if (logged_.find(table) || is_system_schema(table.name.database)) return;

    if (changes_later(table)) return note_lost(table);
    for (const Object& trigger : pending_.doomed(Kind::trigger, table.name.database)) {
      if (!logged_.find(trigger)) note_lost(trigger);
    }
    const auto note_hidden = [&] {
      note(hidden("the triggers of " + table.name.text(), "TRIGGER", quote_name(table.name)));
    };
    const auto& near = server_.triggers_near(table.name);
    if (!near) return note_hidden();
    for (const Object& trigger : *near) {
      if (logged_.find(trigger) || pending_.exists_now(trigger).has_value()) continue;
      const ProgramPtr program = server_.program(trigger);
      if (!program) return note_hidden();
      if (program->table == table.name) fire(trigger, program, events);
    }
  }

  void fire(const Object& trigger, const ProgramPtr& program, unsigned events) {
    if ((program->event & events) != 0) enqueue(trigger, program);
  }

  void call(const Object& routine) {
    if (is_system_schema(routine.name.database) || routine.name.database.empty()) return;
    if (const auto logged = logged_.find(routine)) return enqueue(routine, *logged);
    if (const auto exists = pending_.exists_now(routine)) {
      if (*exists) note_lost(routine);
    } else if (changes_later(routine)) {
      if (!server_.is_built_in(routine.name.table)) note_lost(routine);
    } else if (const ProgramPtr program = server_.listed().contains(routine) ? server_.program(routine) : nullptr) {
      enqueue(routine, program);
    } else if (server_.listed().contains(routine) || server_.may_hide(routine)) {
      note(hidden(routine.text(), "SHOW_ROUTINE", "*.*"));
    }
  }

  // A view that is only read can still call a function that writes.
  void read_from(const TableName& name) {
    const Object relation{Kind::relation, name};
    if (is_system_schema(name.database) || !is_view(relation)) return;
    if (const ProgramPtr view = definition(relation)) return enqueue(relation, view);
    if (std::exchange(hidden_view_, name)) return;
    for (const Object& function : logged_.functions()) call(function);
    for (const Object& object : server_.listed()) {
      if (object.kind == Kind::function) call(object);
    }
  }

  bool is_view(const Object& relation) {
    const auto logged = logged_.find(relation);
    if (logged) return *logged != nullptr;
    return !is_system_schema(relation.name.database) && pending_.exists_now(relation) != false &&
           server_.listed().contains(relation);
  }

  ProgramPtr definition(const Object& view) {
    if (const auto logged = logged_.find(view)) return *logged;
    return changes_later(view) ? nullptr : server_.program(view);
  }

  bool changes_later(const Object& object) const {
    return pending_.exists_now(object).has_value() ||
           pending_.exists_now({Kind::database, {object.name.database}}).has_value();
  }

  void enqueue(const Object& object, const ProgramPtr& program) {
    if (seen_.insert(object).second) queue_.emplace_back(program, object.text());
  }

  void note(std::string text) {
    if (!doubt_) doubt_ = std::move(text);
  }
  void note_lost(const Object& object) {
    note(fmt::format("{} has since been dropped or replaced, so what it did cannot be known", object.text()));
  }
  std::string hidden(std::string_view what, std::string_view privilege, std::string_view scope) {
    return fmt::format("the account cannot see {} (to let it: {})", what, server_.grants().remedy(privilege, scope));
  }

  ServerObjects& server_;
  const LoggedObjects& logged_;
  const PendingChanges& pending_;
  const std::function<bool(const TableName&)>& captured_;
  std::deque<std::pair<ProgramPtr, std::string>> queue_;
  std::set<Object> seen_;
  std::set<std::pair<TableName, unsigned>> written_;
  std::optional<TableName> hidden_view_;  // it could call any function
  std::optional<std::string> found_;      // a way to a captured table
  std::optional<std::string> doubt_;      // something that could not be looked into
};

IndirectWrites::IndirectWrites(std::function<Session&()> session, StatementSearch log, bool fold_case,
                               Captured captured)
    : server_(std::move(session), fold_case),
      log_(std::move(log)),
      fold_case_(fold_case),
      captured_(std::move(captured)) {
  ASSERT_HOLDS(captured_.table && captured_.in_database);
}

void IndirectWrites::follow(const Statement& statement) {
  for (const ObjectChange& change : read_object_changes(statement, fold_case_)) {
    logged_.apply(change);
    pending_.remove(change);
    server_.forget();
  }
}

std::optional<std::string> IndirectWrites::reason(const Statement& statement, const Effect& effect) {
  if (!statement.databases_used.empty() && std::ranges::none_of(statement.databases_used, captured_.in_database)) {
    return std::nullopt;
  }
  const Program program = program_of(statement, effect);
  for (;;) {
    Walk walk(*this);
    walk.run(program);
    if (server_.take_asked()) {
      // The answers are of today, so the log must say what has changed since.
      read_ahead();
    } else if (walk.in_doubt() && !has_read_before_) {
      read_before();
    } else {
      return walk.reason();
    }
  }
}

// The catalog knows better than the text which targets are temporary tables, and which table has a column.
Program IndirectWrites::program_of(const Statement& statement, const Effect& effect) const {
  Program program = read_program(statement, fold_case_);
  unsigned events = 0;
  for (const Write& write : program.writes) events |= write.events;
  program.writes = {{effect.written, "", events}};
  for (const auto& [column, tables] : effect.written_columns) program.writes.push_back({tables, column, events});
  return program;
}

void IndirectWrites::read_ahead() {
  log_.read_ahead([&](const Statement& statement) {
    for (const ObjectChange& change : read_object_changes(statement, fold_case_)) pending_.add(change);
  });
}

void IndirectWrites::read_before() {
  LoggedObjects older;
  log_.read_before([&](const Statement& statement) {
    for (const ObjectChange& change : read_object_changes(statement, fold_case_)) older.apply(change);
  });
  logged_ = std::move(older);
  has_read_before_ = true;
}

}  // namespace binlog
