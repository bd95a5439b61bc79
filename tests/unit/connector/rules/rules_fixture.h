#pragma once

#include "connector/queue/transaction_sender.h"
#include "connector/rules/validate.h"
#include "tests/unit/config_file.h"
#include "tests/unit/fake_transaction.h"

namespace connector {

using Strings = std::vector<std::string>;

inline const std::string kEvent = "[[event]]\ntype = 'T'\ntable = 'shop.orders*'\ntopic = 't'\n";
inline const std::string kChanges = "[[changes]]\ntables = ['shop.*']\n";
inline constexpr auto kNone = std::nullopt;

inline Strings ids(const Output& output) {
  Strings result;
  std::vector<sinks::Header> headers;
  for (size_t i = 0; i < output.messages.size(); ++i) result.emplace_back(output.messages.at(i, headers).id);
  return result;
}

// These rules have no includes, so they read no table.
class NoTables final : public binlog::TableReader {
 public:
  std::vector<binlog::TableName> list_tables() override { fail(); }
  bool is_hidden(const binlog::TableName& /*table*/) override { fail(); }
  binlog::TablePtr definition(const binlog::TableName& /*table*/) override { fail(); }
  std::map<binlog::TableName, Description> describe(std::span<const binlog::TableName> /*tables*/) override { fail(); }
  binlog::FilePosition log_end() override { fail(); }
  binlog::Chunk read_chunk(const binlog::TablePtr& /*table*/, const std::string& /*condition*/,
                           const binlog::ScanCursor& /*cursor*/) override {
    fail();
  }
  std::vector<bool> awaits_scan(const binlog::RowSet& /*before*/, const binlog::RowSet& /*after*/,
                                const std::string& /*condition*/, const binlog::ScanCursor& /*cursor*/) override {
    fail();
  }
  binlog::RowSet find(const Lookup& /*lookup*/) override { fail(); }

 private:
  [[noreturn]] static void fail() { throw std::logic_error("a table was read"); }
};

class Rules : public testing::Test {
 protected:
  void use(const std::string& rules, const std::string& name = "n") {
    config_ = load_text(kConfigHead + rules);
    config_.name = name;
    identities_.emplace(config_, Checkpoint{.named_ids = named_ids, .id_secret = id_secret}, false);
  }

  Renderer renderer() const { return {config_, *identities_, aliases_, {"server"}}; }

  // What the stream queues for the transaction, of which `done` is published.
  PendingBatch queued(const RowCounts& done = {}) {
    base::Scheduler& scheduler = base::system_scheduler();
    Status status;
    const Sizes sizes{.batch_bytes = size_t{1} << 30};
    BatchQueue queue(scheduler, sizes, status, {});
    const Attempt attempt{config_,
                          *identities_,
                          aliases_,
                          {"server"},
                          0,
                          sizes,
                          scheduler,
                          status,
                          queue,
                          {},
                          [] { return std::make_unique<NoTables>(); },
                          [] { return nullptr; }};
    TransactionSender sender(attempt, {{transaction.commit.name(), done}});
    const binlog::StreamItem item{.transaction = &transaction, .before = {"server", transaction.commit.start}};
    sender.begin(item);
    sender.send_changes({});
    sender.end();
    PendingBatch batch;
    queue.take(batch, 0, scheduler.now());
    return batch;
  }

  // As the stream does with DDL.
  void follow(const binlog::Effect& effect) {
    Aliases aliases = *aliases_.get();
    aliases.track(config_);
    aliases.follow(effect, false);
    aliases_.set(aliases);
  }

  Output render() { return queued().output; }

  Output scanned(size_t rule, std::string_view status) {
    const std::array<std::string_view, 3> cells = {"7", status, {}};
    Output output;
    Renderer rules = renderer();
    rules.begin(transaction.commit, nullptr, output);
    rules.render(rules.rule_for(rule, orders),
                 {{.after = {*orders, cells, binlog::Row::Origin::select}}, 0, Cause::snapshot});
    return output;
  }

  std::string invalid(const std::string& rules) {
    return error_of([&] {
      use(rules);
      validate_rules({&config_, aliases_.get()}, {&orders, 1}, {});
    });
  }

  bool named_ids = false;  // as for a name that began in checkpoint format 1
  std::string id_secret;
  binlog::TablePtr orders = int_table("orders");
  FakeTransaction transaction;

 private:
  Config config_;
  std::optional<Identities> identities_;
  SharedAliases aliases_{{}};
};

}  // namespace connector
