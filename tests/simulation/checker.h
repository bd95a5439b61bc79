#pragma once

#include "tests/simulation/evidence.h"
#include "tests/simulation/scenario.h"

// Holds what consumers got against what the server logged. It shares no logic with the connector.
// Each check throws Violation.
namespace simulation {

// Runs the checks below, and those of readability, includes, hidden columns and ids. Counts the kinds of message.
void check(const Server& server, const History& history, Tally& tally);
// For a seed that is replayed.
void log_history(const Server& server, const History& history);

// Each transaction gives just its messages, once and in order.
void check_stream(const Evidence& evidence);
// Only the operator lets the stream go on once a transaction that made messages is lost.
void check_losses(const Evidence& evidence);
// Applying [[changes]] rebuilds each table, and never takes a row back in time.
void check_rebuild(const Evidence& evidence);
// An event's snapshot and the stream together announce each row once, and a backfill reaches each of its rows.
void check_announcements(const Evidence& evidence);
// A row gets its own rule's mark, after the acknowledgement, and is resent only while it is due.
void check_writeback(const Evidence& evidence);

[[noreturn]] void fail(const std::string& what, const Message& message);

}  // namespace simulation
