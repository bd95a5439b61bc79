#pragma once

#include <set>
#include <string>
#include <utility>

#include "connector/state/checkpoint.h"
#include "sinks/sink.h"

// A Checkpoint as bytes. The head has what changes with each batch. The attachment has the rest, as JSON, then a zero
// byte, then the SchemaHistory; in format 1 it had only the history.
namespace connector {

// Raise the format, and migrate in `decode_state`, whenever an older release could misread the head or the attachment.
inline constexpr int kCheckpointFormat = 2;

// Tables whose progress the head carries, since the attachment is out of date. The index is into Checkpoint::scans.
using ScanJournal = std::set<std::pair<size_t, binlog::TableName>>;

std::string encode_head(const Checkpoint& checkpoint, const ScanJournal& journal);
std::string encode_attachment(const Checkpoint& checkpoint, std::string_view history);

struct DecodedState {
  Checkpoint checkpoint;
  std::string_view history;  // borrows from the attachment
};
// Throws Fault if the bytes are damaged or from a newer release.
DecodedState decode_state(const sinks::State& state);

}  // namespace connector
