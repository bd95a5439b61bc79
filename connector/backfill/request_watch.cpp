#include "connector/backfill/request_watch.h"

#include <spdlog/spdlog.h>

#include "base/error.h"

namespace connector {

std::vector<Request> RequestWatch::look(bool discards_spent, const std::stop_token& stop) try {
  std::unique_ptr<sinks::Mailbox> mailbox = mailbox_ ? std::move(mailbox_) : open_();
  const std::vector<std::string> notes = mailbox->read(stop);
  std::vector<Request> news = news_among(notes, addressee_, backfills_);
  const auto is_spent = [&](std::string_view note) {
    const std::optional<Request> request = Request::decode(note);
    return !request || !is_news(*request, addressee_, backfills_);
  };
  if (discards_spent && news.size() < notes.size()) mailbox->discard(is_spent, stop);
  mailbox_ = std::move(mailbox);
  return news;
} catch (const base::Fault& fault) {
  spdlog::debug("cannot look for backfills: {}", fault.what());
  return {};
}

void RequestWatch::run(base::Scheduler& scheduler, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  // A broker logs each refusal, so the looks slow down while they fail.
  for (auto pause = 1s; scheduler.pause(stop, pause); pause = mailbox_ ? 1s : std::min(2 * pause, 30s)) {
    try {
      if (std::vector<Request> news = look(true, stop); !news.empty()) throw NewRequests(std::move(news));
    } catch (const base::Outage& outage) {
      spdlog::debug("cannot look for backfills: {}", outage.what());
    }
  }
  mailbox_.reset();  // on this thread, so that a slow disconnect does not lengthen the shutdown
  throw base::Stopped();
}

}  // namespace connector
