#include "connector/pipeline/reader.h"

#include <fmt/format.h>

#include <algorithm>

namespace connector {

Reader::Reader(binlog::Source& source, binlog::Stream& stream, RuleSet& rules, binlog::WriterLog& writers,
               Handoff& handoff, const Checkpoint& start)
    : source_(source),
      stream_(stream),
      rules_(rules),
      writers_(writers),
      handoff_(handoff),
      source_id_(source.settings().server_id()),
      partial_at_start_(start.partial) {}

void Reader::run(const std::optional<Limit>& limit) {
  while (!limit || !limit->reached(stream_)) {
    const binlog::Transaction* transaction = stream_.next();
    if (transaction == nullptr) {
      handoff_.put(source_.stop(), [&](Parcel& parcel) { parcel.progress.read.advance(stream_.here()); });
    } else if (limit && limit->lies_before(transaction->commit)) {
      return;
    } else {
      process(*transaction);
      stream_.pass();
    }
  }
}

void Reader::process(const binlog::Transaction& transaction) {
  static const RowCounts kNothing;
  const binlog::Commit& commit = transaction.commit;
  if (!commit.gtid && commit.server_id == source_id_) writers_.note(commit);

  if (!transaction.rows.empty() || !transaction.truncated.empty()) {
    const auto begun = partial_at_start_.empty() ? partial_at_start_.end() : partial_at_start_.find(commit.name());
    try {
      rules_.render(transaction, stream_.position(), begun == partial_at_start_.end() ? kNothing : begun->second,
                    output_, [&](const RowCounts& done) { hand_off_part(commit, done); });
    } catch (const binlog::Fault& fault) {
      throw fault.in_transaction(commit.description());
    }
  }

  handoff_.put(source_.stop(), [&](Parcel& parcel) {
    move_output(commit, parcel);
    std::ranges::move(stream_.definitions().take_steps(), std::back_inserter(parcel.steps));
    Progress& progress = parcel.progress;
    progress.read.advance(commit);
    progress.needed_from = stream_.oldest_prepare();
    if (!progress.partial.empty()) progress.partial.erase(commit.name());
  });
}

void Reader::hand_off_part(const binlog::Commit& commit, const RowCounts& done) {
  handoff_.put(source_.stop(), [&](Parcel& parcel) {
    move_output(commit, parcel);
    // A restart passes over some rows again before it gets as far as it was.
    RowCounts& counts = parcel.progress.partial[commit.name()];
    for (const auto& [table, count] : done) counts[table] = std::max(counts[table], count);
  });
}

void Reader::move_output(const binlog::Commit& commit, Parcel& parcel) {
  if (output_.messages.empty()) return;
  parcel.claim.add(commit, source_id_);
  parcel.output.messages.append(output_.messages);
  output_.messages.clear();
}

}  // namespace connector
