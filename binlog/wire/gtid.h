#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace binlog {

using Uuid = std::array<uint8_t, 16>;

// Writes 36 characters.
void write_uuid(const Uuid& uuid, char* out);
std::string uuid_text(const Uuid& uuid);
std::optional<Uuid> parse_uuid(std::string_view text);

// What numbers a series of transactions: a server and, from MySQL 8.3, a tag.
struct GtidSource {
  Uuid uuid{};
  std::string tag;

  // See mariadb_gtid.h. No other tag starts with a digit.
  bool has_domain() const { return !tag.empty() && tag.front() <= '9'; }
  auto operator<=>(const GtidSource&) const = default;
};

bool is_gtid_tag(std::string_view text);

struct Gtid {
  GtidSource source;
  int64_t number = 0;

  // Reads what `text` wrote, in either letter case.
  static std::optional<Gtid> parse(std::string_view text);
  void append_to(std::string& out) const;
  std::string text() const;

  bool operator==(const Gtid&) const = default;
};

// An exact set of GTIDs: gaps stay gaps.
class GtidSet {
 public:
  // Reads the server's notation, in either letter case and with any spacing.
  static std::optional<GtidSet> parse(std::string_view text);
  // Reads the body of a PREVIOUS_GTIDS event. Throws Malformed.
  static GtidSet decode(std::string_view bytes);

  std::string text() const;
  // As MySQL's dump request wants it. A set with domains has no such form.
  std::string encode() const;

  void add(const Gtid& gtid) { add(gtid.source, {gtid.number, gtid.number + 1}); }
  // As `add`, but a GTID of MariaDB brings all lower numbers with it.
  void advance(const Gtid& gtid) { add(gtid.source, {gtid.source.has_domain() ? 1 : gtid.number, gtid.number + 1}); }
  void add(const GtidSet& other);
  void remove(const GtidSource& source) { sources_.erase(source); }
  GtidSet minus(const GtidSet& other) const;
  GtidSet without(const Uuid& uuid) const;

  uint64_t count() const;
  bool empty() const { return sources_.empty(); }
  bool is_one_range() const { return sources_.size() == 1 && sources_.begin()->second.size() == 1; }
  // Whether any GTID is MariaDB's.
  bool has_domains() const;
  // The highest of some source. The set must not be empty.
  Gtid any_last() const { return {sources_.begin()->first, sources_.begin()->second.back().end - 1}; }
  // The highest of each source.
  std::vector<Gtid> lasts() const;
  bool contains(const Gtid& gtid) const { return contains(gtid.source, {gtid.number, gtid.number + 1}); }
  bool contains(const GtidSet& other) const;
  std::vector<Uuid> servers() const;
  bool mentions(const Uuid& uuid) const;
  bool shares_a_server_with(const GtidSet& other) const;

  bool operator==(const GtidSet&) const = default;

 private:
  struct Interval {
    int64_t first = 0;
    int64_t end = 0;  // one past the last
    bool operator==(const Interval&) const = default;
  };

  void add(const GtidSource& source, Interval added);
  bool add_in_domain(const GtidSource& source, std::string_view numbers);
  bool contains(const GtidSource& source, Interval wanted) const;

  // Each list is non-empty and ascends, and its intervals do not touch.
  std::map<GtidSource, std::vector<Interval>> sources_;
};

}  // namespace binlog
