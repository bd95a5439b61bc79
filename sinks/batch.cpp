#include "sinks/batch.h"

#include <algorithm>
#include <cstring>

#include "base/prefetch.h"
#include "base/write.h"

namespace sinks {
namespace {

// A message is stored as: the key's and the body's Content, `to_every_partition`, the number of headers, then each
// string behind its length. The body is last, so that finding the rest does not touch it.
using Length = uint32_t;

constexpr size_t kLookAhead = 8;
constexpr size_t kMostPrefetched = 1024;

char* put(char* out, Length number) {
  std::memcpy(out, &number, sizeof number);
  return out + sizeof number;
}

char* put(char* out, std::string_view text) { return base::write(put(out, static_cast<Length>(text.size())), text); }

Length take_length(const char*& in) {
  Length number = 0;
  std::memcpy(&number, in, sizeof number);
  in += sizeof number;
  return number;
}

std::string_view take_text(const char*& in) {
  const Length size = take_length(in);
  in += size;
  return {in - size, size};
}

}  // namespace

void Batch::add(const Message& message) {
  const auto texts = {message.id, message.topic, message.exchange, message.key.bytes};
  size_t size = 3 + 2 * sizeof(Length);
  for (const auto text : texts) size += sizeof(Length) + text.size();
  for (const auto& header : message.headers) size += 2 * sizeof(Length) + header.name.size() + header.value.size();

  starts_.push_back(buffer_.size());
  buffer_.resize(buffer_.size() + size);
  char* out = buffer_.data() + starts_.back();
  *out++ = static_cast<char>(message.key.content);
  *out++ = static_cast<char>(message.body.content);
  *out++ = static_cast<char>(message.to_every_partition);
  out = put(out, static_cast<Length>(message.headers.size()));
  for (const auto text : texts) out = put(out, text);
  for (const auto& header : message.headers) out = put(put(out, header.name), header.value);
  put(out, static_cast<Length>(message.body.bytes.size()));
  buffer_ += message.body.bytes;
}

void Batch::append(const Batch& other) {
  for (const size_t start : other.starts_) starts_.push_back(buffer_.size() + start);
  buffer_ += other.buffer_;
  // The next append is likely to be of the same size. The processor sees a long copy coming by itself.
  base::prefetch_room(buffer_, std::min(other.bytes(), kMostPrefetched));
  base::prefetch_room(starts_, sizeof(size_t));
}

void Batch::truncate(size_t count) {
  if (count >= starts_.size()) return;
  buffer_.resize(starts_[count]);
  starts_.resize(count);
}

Message Batch::at(size_t index, std::vector<Header>& headers) const {
  // A batch is read in order, and has long left the processor's cache by then.
  if (index + kLookAhead < starts_.size()) {
    for (size_t line = 0; line < 3; ++line)
      __builtin_prefetch(buffer_.data() + starts_[index + kLookAhead] + 64 * line);
  }
  const char* in = buffer_.data() + starts_[index];
  Message message;
  message.key.content = static_cast<Content>(*in++);
  message.body.content = static_cast<Content>(*in++);
  message.to_every_partition = *in++ != 0;
  headers.resize(take_length(in));
  for (auto* text : {&message.id, &message.topic, &message.exchange, &message.key.bytes}) {
    *text = take_text(in);
  }
  for (auto& header : headers) {
    header.name = take_text(in);
    header.value = take_text(in);
  }
  message.headers = headers;
  message.body.bytes = take_text(in);
  return message;
}

}  // namespace sinks
