#include "tests/simulation/fakes.h"

namespace simulation {
namespace {

void append_image(std::string& body, const Row& row, size_t width) {
  const size_t nulls = body.size();
  body.append((width + 7) / 8, '\0');
  for (size_t column = 0; column < width; ++column) {
    const int32_t value = column < row.size() ? row[column] : 0;
    if (value == kNull) {
      body[nulls + column / 8] = static_cast<char>(body[nulls + column / 8] | 1 << column % 8);
    } else {
      body.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
}

// As the server logs a change: a rows event with full images.
void append_event(binlog::RowLog& rows, const binlog::TablePtr& table, const Change& change) {
  using binlog::EventType;
  const size_t width = table->columns.size();
  std::string body(8, '\0');
  body += {'\2', '\0', static_cast<char>(width)};
  body.append((width + 7) / 8 * (change.before && change.after ? 2 : 1), '\xff');
  if (change.before) append_image(body, *change.before, width);
  if (change.after) append_image(body, *change.after, width);
  const EventType type = !change.before ? EventType::write_rows
                         : change.after ? EventType::update_rows
                                        : EventType::delete_rows;
  rows.append(table, {.type = type, .body = body}, 4);
}

binlog::SchemaPtr declared(const Schema& schema) {
  binlog::TableSchema known{.keys = {{"primary", {{id}}}}};
  for (const binlog::Column& column : schema.definition->columns)
    known.columns.push_back({.name = column.name, .length = column.size, .declared = binlog::Declaration()});
  return std::make_shared<const binlog::TableSchema>(std::move(known));
}

class FakeStream final : public binlog::TransactionSource {
 public:
  FakeStream(Link link, binlog::StreamOptions options)
      : link_(std::move(link)),
        options_(std::move(options)),
        next_(link_.server.count_before(options_.from)),
        transaction_(options_.spill_directory),
        item_{.before = options_.from, .after = options_.from, .here = link_.server.place_before(next_)} {
    link_.query();
    const Server& server = link_.server;
    tell_schemas(next_ == 0 ? server.first_schemas() : *server.log()[next_ - 1].schemas);
  }

  const binlog::StreamItem& current() const override { return item_; }

  const binlog::StreamItem& next() override {
    Server& server = link_.server;
    while (next_ < server.log().size() && server.log()[next_].is_lost) ++next_;
    server.wait_for_more(next_, link_.stop, link_.fibers.now() + 2s);
    if (link_.freezes.source && link_.fibers.pause(link_.stop, 6s)) link_.process.fail("a silent server");
    link_.query();
    item_.before = item_.after;
    item_.schema_steps.clear();
    item_.idle = next_ == server.log().size();
    item_.transaction = item_.idle ? nullptr : &read(next_++);
    item_.here = server.place_before(next_);
    item_.oldest_prepare = prepared_.empty() ? nullptr : prepared_.begin()->second;
    item_.open_branches = prepared_.size();
    return item_;
  }

  void reconsider_tables() override {}

 private:
  // Only a config whose messages have schemas asks for them.
  void tell_schemas(const std::vector<Schema>& schemas) {
    if (!options_.needs_declarations) return;
    binlog::SchemaStep& step = item_.schema_steps.emplace_back(binlog::SchemaStep{item_.after});
    for (const Schema& schema : schemas) step.changes.push_back({schema.name, declared(schema)});
  }

  const binlog::Transaction& read(size_t index) {
    const Transaction& logged = link_.server.log()[index];
    transaction_.commit = link_.server.commit_of(index);
    transaction_.ddl = logged.ddl;
    transaction_.effect = logged.effect;
    transaction_.savepoints.assign(logged.savepoint.empty() ? 0 : 1, logged.savepoint);
    transaction_.rows.clear();
    item_.published = options_.published.covers(transaction_.commit);
    item_.after.advance(transaction_.commit);
    if (!logged.ddl.empty()) tell_schemas(*logged.schemas);

    if (logged.kind == Transaction::Kind::xa_prepare)
      prepared_[index] = std::make_shared<const binlog::Position>(item_.before);
    const bool decides = logged.kind == Transaction::Kind::xa_commit || logged.kind == Transaction::Kind::xa_rollback;
    const bool prepare_is_unread = decides && prepared_.erase(logged.prepare) == 0;
    if (prepare_is_unread && options_.rows_after.covers(transaction_.commit)) return transaction_;
    for (const Change& change : logged.changes) {
      const Schema& schema = (*logged.schemas)[change.table];
      if (options_.captures(schema.name)) append_event(transaction_.rows, schema.definition, change);
    }
    return transaction_;
  }

  Link link_;
  binlog::StreamOptions options_;
  size_t next_;
  binlog::Transaction transaction_;
  binlog::StreamItem item_;
  std::map<size_t, std::shared_ptr<const binlog::Position>> prepared_;
};

}  // namespace

std::unique_ptr<binlog::TransactionSource> fake_stream(const Link& link, binlog::StreamOptions options) {
  return std::make_unique<FakeStream>(link, std::move(options));
}

}  // namespace simulation
