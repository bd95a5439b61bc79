#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connector/state/checkpoint.h"

namespace connector {

// A note in the sink's Mailbox.
struct Request {
  Backfill backfill;
  bool cancels = false;
  // The checkpoint that is asked: a later one under the same name must not run old requests again.
  std::string addressee;

  // Empty for anything but what `encode` wrote.
  static std::optional<Request> decode(std::string_view note);
  std::string encode() const;
};

std::string addressee_of(const Checkpoint& checkpoint);

// Whether taking the request up would change the backfills of that addressee's checkpoint.
bool is_news(const Request& request, const std::string& addressee, const Backfills& backfills);

// The requests among the notes that are news, oldest first.
std::vector<Request> news_among(std::span<const std::string> notes, const std::string& addressee,
                                const Backfills& backfills);

}  // namespace connector
