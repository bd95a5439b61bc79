#include <algorithm>

#include "tests/simulation/fake_log.h"
#include "tests/simulation/fakes.h"

namespace simulation {
namespace {

class FakeGate final : public binlog::Gate {
 public:
  FakeGate(Link link, bool has_reader) : link_(std::move(link)), has_reader_(has_reader) {}

  void open(binlog::GateTarget target) override {
    readable_at_ = {};
    is_empty_ = target.empty();
    const Server& server = link_.server;
    for (size_t index = server.log().size(); index-- > 0;) {
      const Transaction& transaction = server.log()[index];
      if (transaction.is_lost) continue;
      if (!target.gtids.contains(transaction.gtid) && target.end.offset <= server.place_before(index).offset) continue;
      readable_at_ = has_reader_ ? transaction.replicated_at : transaction.readable_at;
      return;
    }
  }

  std::optional<Hold> wait(base::Time deadline) override {
    if (is_empty_) return std::nullopt;
    if (link_.freezes.source && link_.fibers.pause(link_.stop, 6s)) link_.process.fail("a silent server");
    if (readable_at_ > link_.fibers.now())
      link_.fibers.pause(link_.stop, std::min(deadline, readable_at_) - link_.fibers.now());
    link_.process.step(link_.stop);
    link_.require_same_server();
    return readable_at_ > link_.fibers.now() ? std::optional(Hold{"a server", "it is behind"}) : std::nullopt;
  }

  void excuse_holder() override { is_empty_ = true; }
  void take_times(const std::function<void(const std::string&, Duration)>& /*visit*/) override {}

 private:
  Link link_;
  bool has_reader_;
  bool is_empty_ = true;
  base::Time readable_at_;
};

class FakeDatabase final : public connector::Database {
 public:
  FakeDatabase(const Link& link, bool has_reader)
      : link_(link), has_reader_(has_reader), facts_{"source:3306", link.server.uuid(), 1} {
    link_.query();
  }

  const Facts& facts() const override { return facts_; }

  std::vector<binlog::TableName> list_tables() override { return fake_table_reader(link_)->list_tables(); }

  void require_full_log(std::span<const binlog::TableName> /*captured*/, bool /*has_told*/) override { link_.query(); }

  std::vector<binlog::ForeignKey> cascading_keys(std::span<const binlog::TableName> /*tables*/) override {
    link_.query();
    return {};
  }

  std::vector<binlog::TablePtr> definitions(std::span<const binlog::TableName> tables) override {
    link_.query();
    std::vector<binlog::TablePtr> found;
    for (const Schema& schema : link_.server.readable_schemas()) {
      if (std::ranges::count(tables, schema.name) > 0) found.push_back(schema.definition);
    }
    return found;
  }

  void inspect(const connector::Naming& /*naming*/, std::span<const binlog::TablePtr> /*captured*/,
               connector::Duties /*duties*/) override {
    link_.query();
  }

  binlog::LogInspector& log() override { return log_; }

  binlog::SchemaStep settle_start(const binlog::Position& now) override { return {now}; }

  connector::StopPosition stop_position(const binlog::Point& point, const binlog::Position& /*start*/) override {
    const binlog::Position now = log_.locate(point);
    return now.gtids() != nullptr ? connector::StopPosition{*now.gtids()} : connector::StopPosition{now.place()};
  }

  std::unique_ptr<binlog::Gate> open_gate(const std::stop_token& stop) override {
    return std::make_unique<FakeGate>(stopped_by(stop), has_reader_);
  }
  std::unique_ptr<binlog::TransactionSource> follow(binlog::StreamOptions options) override {
    return fake_stream(link_, std::move(options));
  }
  std::unique_ptr<binlog::Gate> new_source_gate() override { return std::make_unique<FakeGate>(link_, false); }
  std::unique_ptr<binlog::TableReader> new_table_reader() override { return fake_table_reader(link_); }
  std::unique_ptr<connector::DueRows> new_due_rows() override { return fake_due_rows(link_); }
  std::unique_ptr<connector::RowWriter> new_row_writer(const std::stop_token& stop) override {
    // The writer is whichever server its address leads to now.
    Link link = stopped_by(stop);
    link.generation = link.server.generation();
    return fake_row_writer(link);
  }

 private:
  Link stopped_by(const std::stop_token& stop) const {
    Link link = link_;
    link.stop = stop;
    return link;
  }

  Link link_;
  bool has_reader_;
  Facts facts_;
  FakeLog log_{link_.server, [this] { link_.query(); }};
};

}  // namespace

std::unique_ptr<connector::Database> fake_database(const Link& link, bool has_reader) {
  return std::make_unique<FakeDatabase>(link, has_reader);
}

std::optional<size_t> find_table(const std::vector<Schema>& schemas, const binlog::TableName& name) {
  const auto found = std::ranges::find(schemas, name, &Schema::name);
  return found == schemas.end() ? std::nullopt : std::optional<size_t>(found - schemas.begin());
}

}  // namespace simulation
