#include "binlog/wire/mariadb_events.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <limits>
#include <memory>

#include "base/json.h"
#include "binlog/wire/bytes.h"
#include "binlog/wire/control_events.h"
#include "binlog/wire/mariadb_gtid.h"

// Layouts: sql/log_event.cc and sql/field.cc in MariaDB 10.11.

namespace binlog {
namespace {

int64_t take_sequence_number(ByteReader& in) {
  const uint64_t number = in.u64();
  if (number == 0 || number >= std::numeric_limits<int64_t>::max()) throw Malformed("a GTID has an invalid number");
  return static_cast<int64_t>(number);
}

std::string take_xid(ByteReader& in) {
  const uint32_t format = in.u32();
  const uint8_t global_size = in.u8();
  const uint8_t branch_size = in.u8();
  const std::string_view global = in.take(global_size);
  return xid_text(global, in.take(branch_size), format);
}

// How much of a compressed event's body is plain.
size_t plain_size(const Event& event) {
  if (event.type == EventType::compressed_query) return event.body.size() - parse_query(event).sql.size();
  constexpr size_t kIdAndFlags = 8;
  ByteReader in(event.body);
  in.skip(kIdAndFlags);
  const uint64_t bitmap_size = (in.packed() + 7) / 8;
  in.skip(bitmap_size);
  if (event.type == EventType::compressed_update_rows) in.skip(bitmap_size);
  return event.body.size() - in.size();
}

}  // namespace

GroupStart parse_group_start(const Event& event) {
  enum Flag : uint8_t { standalone = 1, has_commit_id = 2, prepares = 64, decides = 128 };
  enum ExtraFlag : uint8_t { starts_alter = 2, rolls_alter_back = 8 };
  using enum GroupStart::Kind;
  ByteReader in(event.body);
  const int64_t number = take_sequence_number(in);
  GroupStart start{domain_gtid(in.u32(), event.server_id, number)};
  const uint8_t flags = in.u8();
  if ((flags & has_commit_id) != 0) in.skip(8);
  if ((flags & (prepares | decides)) != 0) {
    start.kind = (flags & prepares) != 0 ? branch : decision;
    start.xid = take_xid(in);
  } else if ((flags & standalone) != 0) {
    start.kind = !in.empty() && (in.u8() & (starts_alter | rolls_alter_back)) != 0 ? idle : statement;
  }
  return start;
}

GtidSet parse_gtid_list(std::string_view body) {
  constexpr uint32_t kCountBits = 0x0FFFFFFF;
  ByteReader in(body);
  GtidSet set;
  for (uint32_t count = in.u32() & kCountBits; count > 0; --count) {
    const uint32_t domain = in.u32();
    const uint32_t server_id = in.u32();
    set.advance(domain_gtid(domain, server_id, take_sequence_number(in)));
  }
  return set;
}

std::string xid_text(std::string_view global, std::string_view branch, uint32_t format) {
  const auto hex = [](std::string_view bytes) {
    std::string digits;
    base::append_hex(digits, bytes);
    return digits;
  };
  return fmt::format("X'{}',X'{}',{}", hex(global), hex(branch), format);
}

void expand_event(Event& event, std::string& buffer) {
  using enum EventType;
  if (event.type < compressed_query || event.type > compressed_delete_rows) return;
  const size_t plain = plain_size(event);
  append_inflated(buffer.assign(event.body.substr(0, plain)), event.body.substr(plain));
  event.body = buffer;
  event.type = event.type == compressed_query         ? query
               : event.type == compressed_write_rows  ? write_rows_v1
               : event.type == compressed_update_rows ? update_rows_v1
                                                      : delete_rows_v1;
}

void append_inflated(std::string& out, std::string_view packed) {
  enum Flag : uint8_t { length_size = 0x07, has_no_wrapper = 0x08, method = 0xF0, deflated = 0x80 };
  constexpr uint64_t kMostGrowth = 1032;  // that deflate can have
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  ByteReader in(packed);
  const uint8_t flags = in.u8();
  const uint64_t size = in.big_endian(flags & length_size);
  if ((flags & method) != deflated || size > in.size() * kMostGrowth)
    throw Malformed("compressed data has an unknown method or an impossible size");
  out.resize(out.size() + size);
  const auto inflate = (flags & has_no_wrapper) != 0 ? libdeflate_deflate_decompress : libdeflate_zlib_decompress;
  const std::string_view data = in.rest();
  if (inflate(inflater.get(), data.data(), data.size(), out.data() + out.size() - size, size, nullptr) !=
      LIBDEFLATE_SUCCESS)
    throw Malformed("compressed data is damaged");
}

}  // namespace binlog
