#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

namespace binlog {

// Takes the events out of a compressed transaction one by one, so memory follows the largest of them. One thread.
class PayloadReader {
 public:
  PayloadReader();

  // Borrows the body of a TRANSACTION_PAYLOAD event until `next` has returned nothing.
  void open(std::string_view body);
  // One whole event, valid until the next call; empty at the end. Both throw Malformed.
  std::string_view next();

 private:
  // Extends `event_` to `size` bytes, or as far as the payload goes.
  void fill(size_t size);

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
  std::string_view input_;
  bool compressed_ = false;
  std::string event_;
};

}  // namespace binlog
