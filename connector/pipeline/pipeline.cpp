#include "connector/pipeline/pipeline.h"

#include <spdlog/spdlog.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "binlog/schema/information_schema.h"
#include "binlog/stream/locate.h"
#include "binlog/stream/preflight.h"
#include "connector/pipeline/publisher.h"
#include "connector/pipeline/reader.h"
#include "connector/pipeline/retry.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

std::vector<binlog::ShapeChange> read_dump_file(const std::filesystem::path& path, bool fold_case) {
  if (path.empty()) return {};
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  try {
    return binlog::read_schema_dump(text.view(), fold_case);
  } catch (const binlog::Fault& fault) {
    throw ConfigError(fmt::format("{}: {}", path.string(), fault.what()), fault.fix());
  }
}

void raise_first(const std::vector<binlog::Fault>& problems) {
  if (!problems.empty()) throw binlog::Fault(problems.front());
}

}  // namespace

void Pipeline::run() {
  std::filesystem::create_directories(spill_directory(config_));
  outlast_outages(status_, shutdown_.wind_down, [&] {
    for (;;) {
      try {
        return attempt();
      } catch (const Refused& refused) {
        // Going over the batch again publishes what comes before that message.
        if (!refused_.emplace(refused.id, refused).second) throw;
      }
    }
  });
}

void Pipeline::attempt() {
  store_.open();
  std::stop_source reading;
  const std::stop_callback wind_down(shutdown_.wind_down, [&] { reading.request_stop(); });
  binlog::Source source(config_.source.endpoint, reading.get_token());
  require_supported(source);

  RuleSet rules(config_, {source.settings().uuid(), source.settings().fold_case(), spill_directory(config_),
                          reading.get_token()});
  for (const auto& [id, fault] : refused_) rules.refuse(id, fault);
  std::vector<binlog::TableName> tables = list_tables(source.session());
  std::erase_if(tables, [&](const binlog::TableName& table) { return !rules.captures(table); });
  raise_first(source_problems(source, tables));

  binlog::WriterLog writers;
  std::optional<binlog::Gate> gate;
  std::vector<std::string> warnings;
  if (config_.source.gate)
    raise_first(gate.emplace(source, config_.source.readers, writers, shutdown_.abort).problems(warnings));

  const bool starts_now = !store_.has_ledger() && std::holds_alternative<binlog::Now>(job_.from);
  if (!store_.has_ledger()) store_.begin(Ledger(locate(source, job_.from)));
  const Checkpoint start = store_.ledger().checkpoint();
  require_reachable(source, start.published);
  if (job_.to && !limit_) limit_.emplace(source, *job_.to, start.published);
  ScanPlan scans(config_, start.scans, tables, source.settings().fold_case());
  if (!has_streamed_) {
    const std::vector<binlog::TablePtr> definitions = read_tables(source.session(), tables);
    rules.validate(definitions, store_.ledger().shapes_at_resume());
    raise_first(scan_problems(scans, definitions));
    std::ranges::move(source_warnings(source, tables), std::back_inserter(warnings));
    for (const std::string& warning : warnings) spdlog::warn("{}", warning);
  }

  binlog::Stream stream(source, stream_options(source, rules));
  if (starts_now || (!has_streamed_ && start.resume.covers(locate(source, binlog::Now())))) {
    if (gate) wait_until_readable(source, start.resume);
    stream.definitions().learn(start.resume);
  }
  store_.publish({}, start, stream.definitions().take_steps(), true);
  spdlog::info("streaming from {} on {}", start.published.text(), source.endpoint().label());
  has_streamed_ = true;
  status_.flowing();

  Handoff handoff({stream.position(), start.partial, scans.records()});
  const std::jthread reader([&](const std::stop_token& publisher_gone) {
    const std::stop_callback interrupt(publisher_gone, [&] { reading.request_stop(); });
    try {
      Backfill backfill(config_, std::move(scans), source, stream, rules, handoff, status_);
      Reader(source, stream, rules, writers, handoff, start).run(limit_, backfill);
      handoff.close(nullptr);
    } catch (...) {
      handoff.close(std::current_exception());
    }
  });
  Publisher(config_.source, gate ? &*gate : nullptr, store_, status_, shutdown_).run(handoff);
  handoff.rethrow_failure();
}

binlog::StreamOptions Pipeline::stream_options(binlog::Source& source, const RuleSet& rules) {
  const Checkpoint& start = store_.ledger().checkpoint();
  binlog::Position from = start.resume;
  if (from.gtids() != nullptr) from = {source.settings().uuid(), *start.resume.gtids()};
  return {.from = std::move(from),
          .done = start.published,
          .captures = [&rules](const binlog::TableName& table) { return rules.captures(table); },
          .captures_in = [&rules](std::string_view database) { return rules.captures_in(database); },
          .known_shapes = store_.ledger().shapes_at_resume(),
          // The dump describes the first start only.
          .dumped_shapes = read_dump_file(has_streamed_ ? "" : job_.schema_dump, source.settings().fold_case()),
          .spill_directory = spill_directory(config_)};
}

// DDL that is logged but still committing would not show in the server's catalogue.
void Pipeline::wait_until_readable(const binlog::Source& source, const binlog::Position& position) {
  const binlog::WriterLog writers;
  binlog::Gate gate(source, {}, writers, source.stop());
  binlog::Claim claim;
  claim.add(position);
  gate.open(std::move(claim));
  while (const auto hold = gate.wait(std::chrono::steady_clock::now() + 1s)) {
    status_.waiting(fmt::format("{} to make the start readable: {}", hold->server, hold->reason));
  }
}

}  // namespace connector
