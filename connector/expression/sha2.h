#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_st;
struct evp_md_ctx_st;

namespace connector::expr {

// One thread.
class Sha2 {
 public:
  // 224, 256, 384 or 512.
  explicit Sha2(int bits);

  // Overwrites `hex`, in lower case.
  void hash(std::string_view bytes, std::string& hex);

 private:
  std::unique_ptr<evp_md_st, void (*)(evp_md_st*)> digest_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace connector::expr
