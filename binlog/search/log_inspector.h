#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binlog/search/landmark.h"
#include "binlog/search/part_search.h"
#include "binlog/sql/statement.h"

namespace binlog {

// Questions about a server's log, such as whether it is the one that a position was taken in. One thread. Calls throw
// Outage or Fault.
class LogInspector {
 public:
  struct Gtids {
    GtidSet executed;  // with those of the server's own that are just committing
    GtidSet purged;
    Uuid own{};
    std::vector<Uuid> upstream;  // the servers that it replicates from
  };
  enum class Finding { same, purged, other };

  virtual ~LogInspector() = default;

  virtual std::string label() const = 0;
  // As the functions of these names in binlog/search.
  virtual Position locate(const Point& point) = 0;
  virtual void require_related(const Position& position) = 0;
  virtual void require_sendable(const Position& position) = 0;
  virtual std::vector<Effect> renames_since(const Position& from) = 0;
  // What a point has passed of the transaction after the position that `locate` gives.
  virtual std::optional<TransactionPart> part_before(const Point& /*point*/) { return std::nullopt; }

  virtual Gtids gtids() = 0;
  // The GTIDs of purged files. Gtids::purged also has those that were never in this log.
  virtual GtidSet logged_before_oldest_file() = 0;
  // Whether a place lies beyond the end of its file, or of the log.
  virtual bool ends_before(const FilePosition& place) = 0;

  // What the log has in the landmark's place. A GTID must be executed.
  virtual Finding look_for(const Landmark& landmark) = 0;
  // A landmark shortly before a position; empty if the log has none.
  virtual std::optional<Landmark> landmark_before(const Position& position) = 0;
};

}  // namespace binlog
