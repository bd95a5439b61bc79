#include "base/abandon.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace base {

// At the exit, OpenSSL's handler would free what a login is still using. This one is newer, so it runs before that.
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
