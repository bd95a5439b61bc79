#include "binlog/stream/transaction.h"

#include <algorithm>
#include <cstring>

namespace binlog {
namespace {

// Stands before each event's body in the spool.
struct Record {
  uint64_t log_offset;
  uint32_t size;
  uint32_t table : 24;
  uint32_t type : 8;
};

}  // namespace

void RowLog::append(const TablePtr& table, const Event& event, uint64_t log_offset) {
  // From the back, since a statement's events follow each other.
  auto found = std::find_if(tables_.rbegin(), tables_.rend(), [&](const Table& t) { return t.definition == table; });
  if (found == tables_.rend()) {
    tables_.push_back({table});
    found = tables_.rbegin();
  }
  found->only_inserts &= inserts_rows(event.type);
  const Record record{log_offset, static_cast<uint32_t>(event.body.size()),
                      static_cast<uint32_t>(tables_.rend() - found - 1), static_cast<uint32_t>(event.type)};
  spool_.append({reinterpret_cast<const char*>(&record), sizeof record});
  spool_.append(event.body);
}

void RowLog::clear() {
  tables_.clear();
  spool_.resize(0);
}

void RowLog::assign(const RowLog& other) {
  tables_ = other.tables_;
  spool_.resize(0);
  std::string buffer;
  if (!other.empty()) spool_.append(other.spool_.read(0, other.size(), buffer));
}

void ChangeCursor::open(const RowLog& log) {
  log_ = &log;
  loaded_ = false;
  next_event_ = 0;
}

const Change* ChangeCursor::next() {
  for (;; load(next_event_)) {
    if (loaded_) {
      change_.address.offset = static_cast<uint32_t>(rows_.offset());
      change_.row_in_event = next_row_++;
      if (rows_.next(change_.before, change_.after)) return &change_;
    }
    if (next_event_ == log_->size()) return nullptr;
  }
}

void ChangeCursor::seek(ChangeAddress address) {
  if (!loaded_ || change_.address.event != address.event) load(address.event);
  rows_.seek(address.offset);
  next_row_ = 0;
}

void ChangeCursor::load(uint64_t event) {
  Record record{};
  std::memcpy(&record, log_->spool_.read(event, sizeof record, buffer_).data(), sizeof record);
  rows_.open(*log_->tables_[record.table].definition, static_cast<EventType>(record.type),
             log_->spool_.read(event + sizeof record, record.size, buffer_));
  change_.table = record.table;
  change_.address.event = event;
  change_.log_offset = record.log_offset;
  next_event_ = event + sizeof record + record.size;
  next_row_ = 0;
  loaded_ = true;
}

}  // namespace binlog
