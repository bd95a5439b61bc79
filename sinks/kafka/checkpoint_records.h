#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sinks/kafka/client.h"

namespace sinks::kafka {

// The checkpoint's topic has the head under the key `checkpoint`, and the attachment in chunks under
// `attachment/CHECKSUM/OFFSET`.
inline constexpr std::string_view kHeadKey = "checkpoint";

std::string chunk_prefix(uint64_t checksum);
// Chunks are named by where they start, so chunks of any size fit together.
std::string chunk_key(uint64_t checksum, size_t offset);
std::string encode_head(std::string text, uint64_t attachment_checksum, size_t attachment_size);
// About what it costs a reader to get past a head.
size_t cost_of_head(std::string_view encoded);

// The last value of each key in the end of the checkpoint's topic.
struct CheckpointRecords {
  // Reads as far back as it takes to find a whole checkpoint, or else all. A topic that others have made, or that a
  // hosted broker restricts, can have a gigabyte that is not compacted yet. With `READ_UNCOMMITTED` it waits for open
  // transactions to end; either way it takes only what is committed.
  static CheckpointRecords read(const Options& options, rd_kafka_IsolationLevel_t end, Wait& wait);

  // Empty if the head is missing or damaged, or a chunk is.
  std::optional<State> assemble() const;
  // Why `assemble` gives nothing, to follow the topic's name. Empty if the records show no earlier checkpoint.
  std::string_view damage() const;
  void apply(const rd_kafka_message_t& record);

  std::optional<std::string> head;
  std::map<std::string, std::string> chunks;
  size_t cost_of_heads = 0;  // since the last chunk
  int64_t count = 0;
  bool has_deletions = false;
  bool has_gaps = false;  // as transactions and compaction leave them
};

}  // namespace sinks::kafka
