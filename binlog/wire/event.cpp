#include "binlog/wire/event.h"

#include <libdeflate.h>

#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

constexpr size_t kChecksumSize = 4;

}  // namespace

Event parse_event(std::string_view bytes, bool checksummed) {
  ByteReader in(bytes);
  Event event;
  event.timestamp = in.u32();
  event.type = static_cast<EventType>(in.u8());
  event.server_id = in.u32();
  event.size = in.u32();
  event.end = in.u32();
  event.flags = in.u16();
  if (event.size != bytes.size()) throw Malformed("an event's size is not what its header says");
  event.body = in.take(in.size() - (checksummed ? kChecksumSize : 0));
  if (checksummed && in.u32() != libdeflate_crc32(0, bytes.data(), bytes.size() - kChecksumSize)) {
    throw Malformed("an event's checksum is wrong");
  }
  return event;
}

bool announces_checksums(std::string_view bytes) {
  // The algorithm stands before the checksum's four bytes, which are there even when it is off.
  ByteReader in(bytes);
  in.skip(bytes.size() - kChecksumSize - 1);
  const uint8_t algorithm = in.u8();
  if (algorithm > 1) throw Malformed("the log has an unknown kind of checksum");
  return algorithm == 1;
}

}  // namespace binlog
