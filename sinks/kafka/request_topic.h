#pragma once

#include <optional>

#include "sinks/kafka/client.h"
#include "sinks/mailbox.h"

namespace sinks::kafka {

// The notes are the records of a compacted topic, which the first `post` creates. Each has a key of its own, so none is
// ever removed, and a read fetches only the new ones.
class RequestTopic final : public Mailbox {
 public:
  explicit RequestTopic(Options options);

  void post(std::string_view note, const std::stop_token& stop) override;
  std::vector<std::string> read(const std::stop_token& stop) override;
  void discard(const IsSpent& is_spent, const std::stop_token& /*stop*/) override { std::erase_if(notes_, is_spent); }

 private:
  const Options options_;
  const std::string topic_;
  std::optional<Client> client_;
  std::vector<std::string> notes_;
  int64_t end_ = 0;  // of what has been read
};

}  // namespace sinks::kafka
