#pragma once

#include <gmock/gmock.h>

#include "sinks/driver.h"

// A sink's calls in the orders that sinks/sink.h asks for.
namespace sink_calls {

inline sinks::State checkpoint(std::string head, std::string attachment = "tables") {
  return {std::move(head), std::make_shared<const std::string>(std::move(attachment))};
}

inline std::optional<sinks::State> take_over(sinks::Sink& sink, const sinks::WaitObserver& waiting = {},
                                             const std::stop_token& stop = {}) {
  sink.acquire(stop, waiting);
  return sink.load(stop, waiting);
}

// Throws the first refusal.
inline void admit(sinks::Sink& sink, const sinks::Batch& batch, const sinks::WaitObserver& waiting = {},
                  const std::stop_token& stop = {}) {
  const std::vector<sinks::Refusal> refusals = sink.admit(batch, stop, waiting);
  if (!refusals.empty()) throw base::Fault(refusals.front().why);
}

inline void commit(sinks::Sink& sink, const sinks::Batch& batch, const sinks::State& state,
                   const sinks::WaitObserver& waiting = {}, const std::stop_token& stop = {}) {
  admit(sink, batch, waiting, stop);
  sink.write(batch, stop, waiting);
  sink.store(state, stop, waiting);
}

inline void deliver(sinks::Sink& sink, const sinks::Batch& batch, const sinks::WaitObserver& waiting = {},
                    const std::stop_token& stop = {}) {
  admit(sink, batch, waiting, stop);
  sink.send(batch, stop, waiting);
}

inline void expect_one_refusal(sinks::Sink& sink, const sinks::Batch& batch, size_t index, const std::string& cause) {
  const std::vector<sinks::Refusal> refusals = sink.admit(batch, {}, {});
  ASSERT_EQ(refusals.size(), 1) << cause;
  EXPECT_EQ(refusals.front().index, index);
  EXPECT_THAT(refusals.front().why.what(), testing::HasSubstr(cause));
}

}  // namespace sink_calls
