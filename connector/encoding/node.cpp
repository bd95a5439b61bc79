#include "connector/encoding/node.h"

#include <fmt/format.h>

#include <bit>

#include "binlog/wire/bytes.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

Datum fact_of(Node::Fact fact, const ChangeFacts& change, std::string& scratch) {
  using enum Node::Fact;
  const binlog::Commit& commit = change.commit;
  switch (fact) {
    case committed_ms:
      return commit.time_us / 1000;
    case committed_us:
      return commit.time_us;
    case committed_ns:
      return commit.time_us * 1000;
    case snapshot:
    case snapshot_or_null:
      if (change.op == ChangeOp::read) return binlog::Text{"incremental"};
      return fact == snapshot ? Datum(binlog::Text{"false"}) : Datum();
    case server_id:
      return int64_t{commit.server_id};
    case gtid:
      if (!commit.gtid) return {};
      scratch.clear();
      commit.gtid->append_to(scratch);
      return binlog::Text{scratch};
    case file:
      return binlog::Text{commit.start.file};
    case pos:
      return static_cast<int64_t>(change.log_offset);
    case row:
      return int64_t{change.row_in_event};
    case thread:
      return commit.thread_id == 0 ? Datum() : int64_t{commit.thread_id};
    case op:
      return binlog::Text{scratch.assign(1, static_cast<char>(change.op))};
    case deleted:
      return binlog::Text{change.op == ChangeOp::remove ? "true" : "false"};
    case now_ms:
      return change.now_ns / 1'000'000;
    case now_us:
      return change.now_ns / 1000;
    case now_ns:
      return change.now_ns;
  }
  __builtin_unreachable();
}

}  // namespace

binlog::Row NodeReader::own_row(const Node& node, const Subject& subject) {
  if (node.rows != Node::Rows::included) return node.rows == Node::Rows::before ? subject.old : subject.row;
  const std::vector<binlog::Row>& rows = subject.included[node.include].rows;
  return rows.empty() ? binlog::Row() : rows.front();
}

binlog::Value NodeReader::derived(const Node& node, const Subject& subject) {
  if (const auto* computed = std::get_if<RecordField::Computation>(&node.source)) return (*computed)->evaluate(subject);
  const auto& [index, converter] = std::get<RecordField::Column>(node.source);
  if (const auto converted = converter->apply(subject.row.value(index, cell_), converted_)) return *converted;
  throw Unsendable(fmt::format("its {} cannot be converted", subject.row.table().columns[index].name));
}

Datum NodeReader::given(const Node& node, const NodeInput& input) {
  if (const auto* fact = std::get_if<Node::Fact>(&node.source)) return fact_of(*fact, *input.change, coded_);
  if (const auto* constant = std::get_if<OwnedDatum>(&node.source)) return constant->get();
  return binlog::Text{input.key};
}

void refuse_unsigned(const Node& node) {
  throw Unsendable(fmt::format(R"(its {} is too large for an int64, and needs unsigned_bigints = "decimal")",
                               node.name.empty() ? "key" : node.name));
}

std::pair<double, double> coordinates_of(const binlog::Geometry& point) {
  binlog::ByteReader in(point.wkb);
  in.skip(5);  // the byte order, which the server makes little-endian, and the type
  const auto x = std::bit_cast<double>(in.u64());
  return {x, std::bit_cast<double>(in.u64())};
}

}  // namespace connector
