#pragma once

namespace binlog {

// Readies libmysqlclient, once in the process. Any thread may call it.
void initialise_client_library();

}  // namespace binlog
