#include "base/abandon.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace base {

// OpenSSL's exit handler would free what the login still uses. Ours is registered later, so it ends the process first.
void abandon(std::thread& login) {
  static std::once_flag once;
  std::call_once(once, [] {
    on_exit(
        [](int status, void* /*argument*/) {
          std::fflush(nullptr);
          std::_Exit(status);
        },
        nullptr);
  });
  login.detach();
}

}  // namespace base
