#pragma once

#include <filesystem>

#include "sinks/mailbox.h"

namespace sinks {

// A file for each note, in a folder within the checkpoint's.
class RequestDirectory final : public Mailbox {
 public:
  // `checkpoint` is empty for a sink that keeps none, and so has no notes.
  explicit RequestDirectory(const std::filesystem::path& checkpoint)
      : path_(checkpoint.empty() ? checkpoint : checkpoint / "requests") {}

  void post(std::string_view note, const std::stop_token& stop) override;
  std::vector<std::string> read(const std::stop_token& stop) override;
  void discard(const IsSpent& is_spent, const std::stop_token& stop) override;

 private:
  std::vector<std::filesystem::path> files() const;

  std::filesystem::path path_;
};

}  // namespace sinks
