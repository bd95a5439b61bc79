#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sinks {

// What a key or a body is. Brokers take the bytes as they are; a line of JSON nests, quotes or base64-encodes them.
enum class Content : uint8_t { none, json, text, binary };

struct Payload {
  Content content = Content::none;  // none: no key, or a tombstone
  std::string_view bytes;
};

struct Header {
  std::string_view name;
  std::string_view value;
};

// Views of one message.
struct Message {
  std::string_view id;  // travels as the header `id`, or as RabbitMQ's message_id
  std::string_view topic;
  std::string_view exchange;  // RabbitMQ only
  Payload key;
  Payload body;
  std::span<const Header> headers;  // those beside `id`
  // Kafka writes it to each partition of its topic, with the key `{}` if the topic needs one. Others send it once.
  bool to_every_partition = false;
};

// Messages in order, in one buffer that is kept when it is cleared. One thread at a time.
class Batch {
 public:
  // Copies the message.
  void add(const Message& message);
  void append(const Batch& other);
  // Keeps the first `count` messages.
  void truncate(size_t count);
  void clear() { truncate(0); }

  bool empty() const { return starts_.empty(); }
  size_t size() const { return starts_.size(); }
  size_t bytes() const { return buffer_.size(); }

  // The views last until the batch changes; the list of headers is kept in `headers`.
  Message at(size_t index, std::vector<Header>& headers) const;
  // The messages from `first` to before `end`, as the buffer has them.
  std::string_view stored(size_t first, size_t end) const {
    return {buffer_.data() + starts_[first], buffer_.data() + (end == size() ? bytes() : starts_[end])};
  }

 private:
  std::string buffer_;
  std::vector<size_t> starts_;
};

}  // namespace sinks
