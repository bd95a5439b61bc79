#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_st;

namespace base {

// One of OpenSSL's hash functions. Copies share it, and any thread may use it.
class Digest {
 public:
  // By a name such as SHA-256 or MD5; empty if there is none.
  static std::optional<Digest> named(const std::string& name);

  std::string of(std::string_view bytes) const;

 private:
  std::shared_ptr<evp_md_st> function_;
};

}  // namespace base
