#include "binlog/client/library.h"

#include <mysql.h>

#include <mutex>

namespace binlog {

void initialise_client_library() {
  static std::once_flag once;
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
}

}  // namespace binlog
