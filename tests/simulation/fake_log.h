#pragma once

#include <functional>

#include "binlog/search/log_inspector.h"
#include "tests/simulation/server.h"

namespace simulation {

// A log that is never purged. It borrows `server`, and calls `query` for each round trip.
class FakeLog final : public binlog::LogInspector {
 public:
  FakeLog(Server& server, std::function<void()> query) : server_(server), query_(std::move(query)) {}

  std::string label() const override { return "source:3306"; }
  binlog::Position locate(const binlog::Point& point) override;
  void require_related(const binlog::Position& /*position*/) override { query_(); }
  void require_sendable(const binlog::Position& /*position*/) override { query_(); }
  std::vector<binlog::Effect> renames_since(const binlog::Position& from) override;
  Gtids gtids() override;
  binlog::GtidSet logged_before_oldest_file() override { return {}; }
  bool ends_before(const binlog::FilePosition& place) override;
  Finding look_for(const binlog::Landmark& landmark) override;
  std::optional<binlog::Landmark> landmark_before(const binlog::Position& position) override;

 private:
  Server& server_;
  std::function<void()> query_;
};

}  // namespace simulation
