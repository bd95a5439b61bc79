#pragma once

#include "binlog/client/source.h"
#include "binlog/search/locate.h"
#include "binlog/search/log_inspector.h"
#include "binlog/search/rename_search.h"

namespace binlog {

// It borrows `source`, and uses its thread.
class ServerLogInspector final : public LogInspector {
 public:
  explicit ServerLogInspector(Source& source) : source_(source) {}

  std::string label() const override { return source_.endpoint().label(); }
  Position locate(const Point& point) override { return binlog::locate(source_, point); }
  std::optional<TransactionPart> part_before(const Point& point) override;
  void require_related(const Position& position) override { binlog::require_related(source_, position); }
  void require_sendable(const Position& position) override { binlog::require_sendable(source_, position); }
  std::vector<Effect> renames_since(const Position& from) override { return binlog::renames_since(source_, from); }

  Gtids gtids() override;
  GtidSet logged_before_oldest_file() override;
  bool ends_before(const FilePosition& place) override;
  Finding look_for(const Landmark& landmark) override;
  std::optional<Landmark> landmark_before(const Position& position) override;

 private:
  Finding look_at_place(const Landmark& landmark);

  Source& source_;
};

}  // namespace binlog
