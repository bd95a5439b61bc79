#include "connector/rules/net_changes.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "binlog/error.h"
#include "connector/rules/columns.h"

namespace connector {
namespace {

constexpr size_t kLinksPerRead = 4096;
constexpr size_t kBytesOfASmallChange = 32;

bool moves(const binlog::Change& change) {
  return change.before && change.after && changes_key(change.before, change.after);
}

}  // namespace

void NetChanges::open(const binlog::RowLog& log, const std::vector<bool>& wanted, const std::stop_token& stop) {
  links_.resize(0);
  links_read_ = 0;
  unread_ = {};
  tracked_ = wanted;
  for (size_t table = 0; table < tracked_.size(); ++table) {
    if (log.tables()[table].only_inserts) tracked_[table] = false;
  }
  if (std::ranges::count(tracked_, true) == 0 || !find_repeats(log, stop)) {
    tracked_.assign(tracked_.size(), false);
    return;
  }
  keys_.clear();
  for_each_tracked(log, stop, [&](const binlog::Change& change) { add(change); });
  keys_.clear();
}

std::optional<binlog::Change> NetChanges::next(const binlog::Change& change) {
  binlog::Change net = change;
  if (tracked_[change.table]) {
    const Link link = next_link();
    if (link.role == Link::Role::later) return std::nullopt;
    if (link.role == Link::Role::first) {
      cursor_.seek(link.last);
      const binlog::Change& last = *cursor_.next();
      net.after = deletes_ == Deletes::tidy && !net.before && !last.after ? last.before : last.after;
      if (last.after) net.address = link.last;
    }
  }
  const bool unchanged = net.before && net.after ? same_values(net.before, net.after) : !net.before && !net.after;
  return unchanged ? std::nullopt : std::optional(net);
}

template <typename Visit>
void NetChanges::for_each_tracked(const binlog::RowLog& log, const std::stop_token& stop, Visit visit) {
  cursor_.open(log);
  while (const binlog::Change* change = cursor_.next()) {
    if (stop.stop_requested()) throw binlog::Outage("stopped while reading a transaction");
    if (tracked_[change->table]) visit(*change);
  }
}

bool NetChanges::find_repeats(const binlog::RowLog& log, const std::stop_token& stop) {
  repeats_.reset(log.size() / kBytesOfASmallChange);
  bool found = false;
  for_each_tracked(log, stop, [&](const binlog::Change& change) {
    found |= repeats_.note(key_of(change.table, change.before ? change.before : change.after));
    if (moves(change)) found |= repeats_.note(key_of(change.table, change.after));
  });
  return found;
}

void NetChanges::add(const binlog::Change& change) {
  const uint64_t number = links_.size() / sizeof(Link) + 1;
  if (number >= std::numeric_limits<Chain>::max()) {
    throw binlog::Fault("a transaction has over 4 billion changes to tables with an [[event]]",
                        "pass over it with `aftercommit offset CONFIG skip`");
  }
  binlog::Hash key = key_of(change.table, change.before ? change.before : change.after);
  Stacks stacks = load(key);

  // Takes the row's chain off its key, if it has one.
  Chain& top = change.before ? stacks.live : stacks.deleted;
  const Chain known = top;
  const uint64_t offset = (known - 1) * sizeof(Link);
  Link link;
  if (known != 0) {
    std::memcpy(&link, links_.read(offset, sizeof link, buffer_).data(), sizeof link);
    top = link.below;
  }

  if (moves(change)) {
    if (known != 0) store(key, stacks);
    key = key_of(change.table, change.after);
    stacks = load(key);
  }
  if (change.after || deletes_ == Deletes::undo) {
    link.below = std::exchange(change.after ? stacks.live : stacks.deleted, known != 0 ? known : number);
  }
  store(key, stacks);

  const std::string_view bytes(reinterpret_cast<const char*>(&link), sizeof link);
  if (known != 0) {
    link.role = Link::Role::first;
    link.last = change.address;
    links_.write(offset, bytes);
    link.role = Link::Role::later;
  }
  links_.append(bytes);
}

binlog::Hash NetChanges::key_of(size_t table, const binlog::Row& row) {
  scratch_.assign(reinterpret_cast<const char*>(&table), sizeof table);
  for_identity(row.table(), [&](size_t column) { append_cell(scratch_, row, column); });
  return binlog::hash_bytes(scratch_);
}

NetChanges::Stacks NetChanges::load(const binlog::Hash& key) {
  return repeats_.may_repeat(key) ? std::bit_cast<Stacks>(keys_.find(key).value_or(0)) : Stacks{};
}

void NetChanges::store(const binlog::Hash& key, Stacks stacks) {
  if (repeats_.may_repeat(key)) keys_.set(key, std::bit_cast<uint64_t>(stacks));
}

NetChanges::Link NetChanges::next_link() {
  if (unread_.empty()) {
    unread_ = links_.read(links_read_, kLinksPerRead * sizeof(Link), buffer_);
    links_read_ += unread_.size();
  }
  Link link;
  std::memcpy(&link, unread_.data(), sizeof link);
  unread_.remove_prefix(sizeof link);
  return link;
}

bool NetChanges::same_values(const binlog::Row& a, const binlog::Row& b) {
  const auto& columns = a.table().columns;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (same_cell(a, b, column)) continue;
    // One JSON document can be stored in several ways.
    if (columns[column].type != binlog::ColumnType::json || a.is_null(column) || b.is_null(column)) return false;
    const auto first = std::get<binlog::Json>(a.value(column, scratch_));
    if (first.text != std::get<binlog::Json>(b.value(column, other_scratch_)).text) return false;
  }
  return true;
}

}  // namespace connector
