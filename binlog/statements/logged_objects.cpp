#include "binlog/statements/logged_objects.h"

namespace binlog {
namespace {

using Kind = Object::Kind;

template <typename Value>
std::vector<Object> objects_in(const std::map<Object, Value>& objects, Kind kind, const std::string& database) {
  std::vector<Object> found;
  for (auto entry = objects.lower_bound({kind, {database}}); entry != objects.end(); ++entry) {
    if (entry->first.kind != kind || entry->first.name.database != database) break;
    found.push_back(entry->first);
  }
  return found;
}

}  // namespace

void LoggedObjects::apply(const ObjectChange& change) {
  const Object& object = change.object;
  if (object.kind == Kind::columns) return;
  if (change.new_name) return rename(object.name, *change.new_name);
  if (object.kind == Kind::database) {
    for (const Kind kind : {Kind::relation, Kind::trigger, Kind::function, Kind::procedure}) {
      for (const Object& member : objects_in(objects_, kind, object.name.database)) drop(member);
    }
    return;
  }
  drop(object);
  if (!change.exists) return;
  objects_[object] = change.program;
  if (object.kind == Kind::trigger) triggers_[change.program->table].insert(object);
}

void LoggedObjects::drop(const Object& object) {
  if (object.kind == Kind::relation) {
    for (const Object& trigger : triggers_on(object.name)) drop(trigger);
  }
  const auto node = objects_.extract(object);
  if (!node || object.kind != Kind::trigger) return;
  const auto siblings = triggers_.find(node.mapped()->table);
  siblings->second.erase(object);
  if (siblings->second.empty()) triggers_.erase(siblings);
}

void LoggedObjects::rename(const TableName& from, const TableName& to) {
  if (from == to) return;
  drop({Kind::relation, to});
  if (const auto node = objects_.extract({Kind::relation, from})) objects_[{Kind::relation, to}] = node.mapped();
  for (const Object& trigger : triggers_on(from)) {
    Program moved = *objects_.at(trigger);
    moved.table = to;
    apply({trigger, true, true, std::make_shared<const Program>(std::move(moved))});
  }
}

std::optional<ProgramPtr> LoggedObjects::find(const Object& object) const {
  const auto found = objects_.find(object);
  return found == objects_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Object> LoggedObjects::triggers_on(const TableName& table) const {
  const auto found = triggers_.find(table);
  return found == triggers_.end() ? std::vector<Object>() : std::vector(found->second.begin(), found->second.end());
}

std::vector<Object> LoggedObjects::functions() const {
  std::vector<Object> found;
  for (auto entry = objects_.lower_bound({Kind::function});
       entry != objects_.end() && entry->first.kind == Kind::function; ++entry) {
    found.push_back(entry->first);
  }
  return found;
}

void PendingChanges::add(const ObjectChange& change) { existed_[change.object].push_back(change.existed); }

void PendingChanges::remove(const ObjectChange& change) {
  const auto found = existed_.find(change.object);
  if (found == existed_.end()) return;
  found->second.pop_front();
  if (found->second.empty()) existed_.erase(found);
}

std::optional<bool> PendingChanges::exists_now(const Object& object) const {
  const auto found = existed_.find(object);
  return found == existed_.end() ? std::nullopt : std::optional(found->second.front());
}

std::vector<Object> PendingChanges::doomed(Kind kind, const std::string& database) const {
  std::vector<Object> objects = objects_in(existed_, kind, database);
  std::erase_if(objects, [&](const Object& object) { return exists_now(object) == false; });
  return objects;
}

}  // namespace binlog
