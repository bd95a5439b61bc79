#include "sinks/kafka/packing.h"

#include <lz4.h>

#include <algorithm>
#include <string_view>

namespace sinks::kafka {
namespace {

// Half of the blocks in which librdkafka compresses, so a slice errs on the large side.
constexpr size_t kSliceBytes = size_t{32} << 10;
constexpr size_t kMostUntried = 3;
// Less than this fits a record batch as it is.
constexpr size_t kSmallBatch = size_t{256} << 10;

// Of the broker's limit: a full record batch may count on the first part, and the rest to the second is for slices
// that stand out. What is left covers the slices that were not tried.
constexpr double kEvenPart = 0.8;
constexpr double kUsablePart = 0.88;
constexpr double kBatchHeader = 100;

}  // namespace

CompressionGauge::Slice CompressionGauge::slice_from(const Batch& batch, size_t first) {
  if (batch.bytes() < kSmallBatch) return {batch.size()};
  size_t end = first + 1;
  while (end < batch.size() && batch.stored(first, end + 1).size() <= kSliceBytes) ++end;
  const std::string_view bytes = batch.stored(first, end);
  // Messages of another size are likely to be of another kind.
  const size_t message_size = bytes.size() / (end - first);
  const bool is_alike =
      std::max(message_size, message_size_) - std::min(message_size, message_size_) < message_size / 16;
  if (is_alike && first > 0 && bytes.size() <= kSliceBytes && untried_++ < kMostUntried) return {end, share_};

  // No more room than the slice has, and none beyond a record batch: lz4 gives up at the end of it.
  compressed_.resize(std::min(bytes.size(), 32 * kSliceBytes));
  const int size = LZ4_compress_default(bytes.data(), compressed_.data(), static_cast<int>(bytes.size()),
                                        static_cast<int>(compressed_.size()));
  share_ = size <= 0 ? 1 : size / static_cast<double>(bytes.size());
  message_size_ = message_size;
  untried_ = 0;
  return {end, share_};
}

bool PartitionLoad::add(size_t size, double share, Limits limits) {
  const auto plain = static_cast<double>(size);
  const auto limit = static_cast<double>(limits.compressed) - kBatchHeader;
  compressed_ += plain * share;
  excess_ = std::max(0.0, excess_ + (plain * (share - (kEvenPart * limit / static_cast<double>(limits.plain)))));
  greatest_excess_ = std::max(greatest_excess_, excess_);
  return compressed_ <= kUsablePart * limit || greatest_excess_ <= (kUsablePart - kEvenPart) * limit;
}

}  // namespace sinks::kafka
