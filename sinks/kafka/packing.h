#pragma once

#include <cstddef>
#include <string>

#include "sinks/batch.h"

// A partition gets one record batch for each round trip, so record batches should be large. librdkafka limits their
// size before compression, and the broker after it. These keep within both limits.
namespace sinks::kafka {

// What a sink has learnt, which outlasts its producers.
struct Packing {
  bool trusts_gauge = true;  // until the broker finds a record batch too large
  bool is_far = false;       // the broker

  // Before compression. Beyond what a round trip needs, a larger one only falls out of the processor's cache.
  size_t batch_size() const { return is_far ? 4'000'000 : 2'000'000; }
};

// Tells what compression will leave of a Batch, by trying lz4 on some slices of it. One thread.
class CompressionGauge {
 public:
  struct Slice {
    size_t end = 0;    // the index after its last message
    double share = 1;  // of its bytes that are left
  };

  // Call it for one slice of a batch after another.
  Slice slice_from(const Batch& batch, size_t first);

 private:
  std::string compressed_;
  double share_ = 1;
  size_t message_size_ = 0;  // the average in the slice that was last tried
  size_t untried_ = 0;       // slices since then
};

// What has been written to one partition since all of it was last acknowledged.
class PartitionLoad {
 public:
  struct Limits {
    size_t plain = 0;       // of a record batch in librdkafka
    size_t compressed = 0;  // and at the broker
  };

  // Counts a message of `size` bytes. False if a record batch could then be too large, wherever librdkafka cuts them.
  bool add(size_t size, double share, Limits limits);

 private:
  double compressed_ = 0;
  // The most by which a run of the latest messages exceeds its part of the limit, and the most for any run.
  double excess_ = 0;
  double greatest_excess_ = 0;
};

}  // namespace sinks::kafka
