#pragma once

#include <string>
#include <vector>

#include "tests/soak/checker.h"
#include "tests/support/mysql.h"

// The tables of the soak, the rules on them, and what they say at the end.
//
// Each write also goes to the uncaptured table soak.journal (kind, id, number, token) in the same transaction:
//
//   kind                                    its table is under                         number
//   written                                 a plain event                              the version
//   ledger                                  [[changes]] with a snapshot                the version
//   written, ledger (accounts)              an event with expressions, and a mask      see Accounts
//   guests                                  an event with a snapshot                   the row's lasting number
//   order                                   an event with two includes                 the customer's version
//   line, customer                          those includes                             the line's, and the version
//   job                                     three outboxes that differ only in `when`  the state that its mark gives
//   parcel, malformed, oversized            an event that deletes, and dead letters    the same
//   reminder, due                           an event that marks and resends            the same
//   lost                                    none: it dies with a lost primary          0
namespace soak {

constexpr int64_t kCustomers = 5;

// Counted only if the coverage has it already, since a file has no limit of size.
constexpr const char* kOversized = "messages that are too large";

// A table that gets a snapshot while the soak runs. Odd rounds are under an event, and even ones under [[changes]].
struct Scanned {
  // Enough for several chunks.
  static constexpr int64_t kRows = 2500;

  int round = 0;
  bool renamed = false;  // to the other name that an event's rule matches

  bool is_event() const { return round % 2 == 1; }
  std::string kind() const { return is_event() ? "guests" : "ledger"; }
  std::string table() const;
  // A key just after that of the first rows' number `place`. No two rows ever have the same, in any table.
  int64_t key(int64_t place, int64_t token) const { return (round * 10'000LL + place) * 100'000'000 + token; }

  void create(support::MySql& primary) const;
  // A table like it under that name, whose rows have keys of their own for each `token`.
  void create_as(support::MySql& primary, const std::string& name, int64_t rows, int64_t token) const;
  // The ledgers take the encodings in turn.
  std::string rule(const std::string& topic, bool has_registry) const;
};

// A table whose columns `level` and `secret` are renamed as the soak runs, while its rules keep these names. An event
// computes its version from the old and the new level, so the journal judges that as it does any other. [[changes]]
// masks the secret, and counts as ledger 0.
struct Accounts {
  static constexpr const char* kTable = "soak.ledger_00000";
  static constexpr int64_t kFirstKey = 500;  // clear of the plain event's
  static constexpr int64_t kKeys = 10;
  // Those after the writers' keys. They are older than the stream, so only a backfill sends them.
  static constexpr int64_t kIdleKeys = 20;
  // What comes before the token, in the column and in a message.
  static constexpr std::string_view kSecret = "hush-";
  static constexpr std::string_view kMask = "****-";

  int renames = 0;

  // Every third rename brings the first name back.
  std::string column(std::string_view first_name) const;
};

// All tables but the scanned ones.
void create_tables(support::MySql& primary);
std::string rules(const std::string& topic);

// The keys of the rows that a mark has changed or deleted.
std::vector<int64_t> marked_keys(support::MySql& primary);
// Statements that make the marks which `lost` has, and `promoted` lacks.
std::vector<std::string> marks_missing(support::MySql& lost, support::MySql& promoted);
std::vector<Write> customer_versions(support::MySql& primary);
// Whether no row waits for a mark or a resend.
bool is_settled(support::MySql& primary);
// Once nothing writes. It also counts what was written for each feature.
Truth read_truth(support::MySql& primary, int rounds, Coverage& coverage);

}  // namespace soak
