#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "binlog/wire/event.h"
#include "binlog/wire/gtid.h"

namespace binlog {

// The events that only MariaDB writes. All of these throw Malformed.

// A GTID event, which stands in place of BEGIN and of XA START.
struct GroupStart {
  enum class Kind : uint8_t {
    transaction,
    statement,  // one follows, and no COMMIT
    idle,       // the same, but it is the start or the rollback of an ALTER that is logged twice
    branch,
    decision,  // of a branch
  };

  Gtid gtid;
  Kind kind = Kind::transaction;
  std::string xid;  // of the last two kinds
};
GroupStart parse_group_start(const Event& event);

GtidSet parse_gtid_list(std::string_view body);

// An XA id as the log's statements spell it.
std::string xid_text(std::string_view global, std::string_view branch, uint32_t format);

// Makes a compressed event the plain one, whose body is then in `buffer`. Any other event stays as it is.
void expand_event(Event& event, std::string& buffer);

// Appends what a byte of flags, a length and deflated data stand for. Events and columns are compressed alike.
void append_inflated(std::string& out, std::string_view packed);

}  // namespace binlog
