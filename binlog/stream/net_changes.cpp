#include "binlog/stream/net_changes.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "base/error.h"
#include "binlog/value/identity.h"

namespace binlog {
namespace {

constexpr size_t kLinksPerRead = 4096;
constexpr size_t kBytesOfASmallChange = 32;

bool moves(const Change& change) { return change.before && change.after && changes_key(change.before, change.after); }

}  // namespace

void NetChanges::open(const RowLog& log, const std::vector<bool>& wanted, const std::stop_token& stop) {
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
  for_each_tracked(log, stop, [&](const Change& change) { add(change); });
  keys_.clear();
}

std::optional<Change> NetChanges::next(const Change& change) {
  Change net = change;
  if (tracked_[change.table]) {
    const Link link = next_link();
    if (link.role == Link::Role::later) return std::nullopt;
    if (link.role == Link::Role::first) {
      cursor_.seek(link.last);
      const Change& last = *cursor_.next();
      net.after = deletes_ == Deletes::tidy && !net.before && !last.after ? last.before : last.after;
      if (last.after) net.address = link.last;
    }
  }
  const bool unchanged = net.before && net.after ? same_values(net.before, net.after) : !net.before && !net.after;
  return unchanged ? std::nullopt : std::optional(net);
}

template <typename Visit>
void NetChanges::for_each_tracked(const RowLog& log, const std::stop_token& stop, Visit visit) {
  cursor_.open(log);
  while (const Change* change = cursor_.next()) {
    if (stop.stop_requested()) throw base::Stopped();
    if (tracked_[change->table]) visit(*change);
  }
}

bool NetChanges::find_repeats(const RowLog& log, const std::stop_token& stop) {
  repeats_.reset(log.size() / kBytesOfASmallChange);
  bool found = false;
  for_each_tracked(log, stop, [&](const Change& change) {
    found |= repeats_.note(key_of(change.table, change.before ? change.before : change.after));
    if (moves(change)) found |= repeats_.note(key_of(change.table, change.after));
  });
  return found;
}

void NetChanges::add(const Change& change) {
  const uint64_t number = links_.size() / sizeof(Link) + 1;
  if (number >= std::numeric_limits<Chain>::max()) {
    throw base::Fault("a transaction has over 4 billion changes to tables with an [[event]]",
                      "pass over it with `aftercommit offset CONFIG skip`");
  }
  base::Hash key = key_of(change.table, change.before ? change.before : change.after);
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

base::Hash NetChanges::key_of(size_t table, const Row& row) {
  scratch_.assign(reinterpret_cast<const char*>(&table), sizeof table);
  for_identity(row.table(), [&](size_t column) { append_cell(scratch_, row, column); });
  return base::hash_bytes(scratch_);
}

NetChanges::Stacks NetChanges::load(const base::Hash& key) {
  return repeats_.may_repeat(key) ? std::bit_cast<Stacks>(keys_.find(key).value_or(0)) : Stacks{};
}

void NetChanges::store(const base::Hash& key, Stacks stacks) {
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

bool NetChanges::same_values(const Row& a, const Row& b) {
  const auto& columns = a.table().columns;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (same_cell(a, b, column)) continue;
    // One JSON document can be stored in several ways.
    if (columns[column].type != ColumnType::json || a.is_null(column) || b.is_null(column)) return false;
    const auto first = std::get<Json>(a.value(column, scratch_));
    if (first.text != std::get<Json>(b.value(column, other_scratch_)).text) return false;
  }
  return true;
}

}  // namespace binlog
