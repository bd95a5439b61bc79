#pragma once

#include <cstdint>
#include <vector>

#include "connector/state/marks.h"
#include "sinks/batch.h"

namespace connector {

// Numbers of messages, by index into Config::rules.
struct Tally {
  std::vector<uint64_t> counts;

  void add(size_t rule, uint64_t messages) {
    if (counts.size() <= rule) counts.resize(rule + 1);
    counts[rule] += messages;
  }
  void add(const Tally& other) {
    for (size_t rule = 0; rule < other.counts.size(); ++rule) add(rule, other.counts[rule]);
  }
};

// What rules have made and the pipeline has not yet taken.
struct Output {
  sinks::Batch messages;
  Marks marks;  // to make once the messages are acknowledged
  Tally tally;
  uint64_t dead_letters = 0;

  size_t bytes() const { return messages.bytes() + marks.bytes(); }

  void take_from(Output& other) {
    messages.append(other.messages);
    if (!other.marks.empty()) marks.take_from(other.marks);
    tally.add(other.tally);
    dead_letters += other.dead_letters;
    other.clear();
  }

  // Keeps its buffers.
  void clear() {
    messages.clear();
    if (!marks.empty()) marks = {};
    tally.counts.clear();
    dead_letters = 0;
  }
};

}  // namespace connector
