#include "connector/backfill/request.h"

#include <algorithm>

#include "base/secret.h"
#include "connector/state/record_codec.h"

namespace connector {

std::optional<Request> Request::decode(std::string_view note) try {
  const stored::json in = stored::json::parse(note);
  Request request{stored::read_backfill(in.at("backfill")), in.at("cancels"), in.at("addressee")};
  const bool is_sound = !request.backfill.id.empty() && request.backfill.state == Backfill::State::running;
  return is_sound ? std::optional(std::move(request)) : std::nullopt;
} catch (const stored::json::exception&) {
  return std::nullopt;
} catch (const base::Fault&) {
  return std::nullopt;
}

std::string Request::encode() const {
  return stored::json{{"backfill", stored::write_backfill(backfill)}, {"cancels", cancels}, {"addressee", addressee}}
      .dump();
}

std::string addressee_of(const Checkpoint& checkpoint) {
  return fmt::format("{:016x}", base::hash_with_secret(checkpoint.id_secret, "requests").low);
}

bool is_news(const Request& request, const std::string& addressee, const Backfills& backfills) {
  if (request.addressee != addressee) return false;
  const auto known = std::ranges::find(backfills.list, request.backfill.id, &Backfill::id);
  if (known == backfills.list.end()) return request.backfill.time > backfills.forgotten_up_to;
  return request.cancels && known->state == Backfill::State::running;
}

std::vector<Request> news_among(std::span<const std::string> notes, const std::string& addressee,
                                const Backfills& backfills) {
  std::vector<Request> news;
  for (const std::string& note : notes) {
    std::optional<Request> request = Request::decode(note);
    if (request && is_news(*request, addressee, backfills)) news.push_back(std::move(*request));
  }
  std::ranges::sort(news, {}, [](const Request& request) { return std::pair(request.backfill.time, request.cancels); });
  return news;
}

}  // namespace connector
