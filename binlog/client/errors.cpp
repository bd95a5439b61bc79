#include "binlog/client/errors.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/rebuff.h"
#include "binlog/client/session.h"

namespace binlog {
namespace {

bool mentions(std::string_view message, std::initializer_list<std::string_view> fragments) {
  return std::ranges::any_of(fragments, [&](auto fragment) { return message.find(fragment) != std::string::npos; });
}

bool is_known_to_pass(unsigned code, std::string_view message) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_IPSOCK_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SERVER_HANDSHAKE_ERR:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_CANT_CREATE_THREAD:
    case ER_HANDSHAKE_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_SERVER_OFFLINE_MODE:
    case ER_QUERY_INTERRUPTED:
    case ER_SESSION_WAS_KILLED:
    case kConnectionKilled:
    case ER_CLIENT_INTERACTION_TIMEOUT:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_OUT_OF_RESOURCES:
    case ER_UNKNOWN_COM_ERROR:  // a cluster's node that is not ready
    case ER_RUN_HOOK_ERROR:     // Group Replication
    case ER_TRANSACTION_ROLLBACK_DURING_COMMIT:
      return true;
    case CR_SSL_CONNECTION_ERROR:  // one code for both a refused certificate and a handshake that was cut
      return !mentions(message, {"certificate", "SSL is required", "verify", "Unable to get", "rivate key", "alert"});
    default:
      return mentions(message, {"is currently in offline mode"});  // MySQL 9 has further numbers for it
  }
}

// Whether the statement, the tables that it names or the account's grants are the cause, or a lock or a limit that its
// caller has reckoned with.
bool is_about_statement(unsigned code, std::string_view sql_state) {
  // A warning made an error, cardinality, data, constraints, no database, syntax and access, CHECK OPTION and SIGNAL.
  for (const std::string_view kind : {"01", "02", "0A", "21", "22", "23", "2F", "3D", "42", "44", "45"}) {
    if (sql_state.starts_with(kind)) return true;
  }
  if (code >= ER_REGEXP_BUFFER_OVERFLOW && code <= ER_REGEXP_PATTERN_TOO_BIG) return true;
  switch (code) {
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_NOWAIT:
    case ER_LOCK_DEADLOCK:
    case ER_TABLE_DEF_CHANGED:
    case ER_QUERY_TIMEOUT:
    case kStatementTimeout:
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
    case ER_ILLEGAL_HA:
    case ER_WRONG_OBJECT:
    case ER_TRG_DOES_NOT_EXIST:
    case ER_VIEW_INVALID:
    case ER_VIEW_NO_EXPLAIN:
    case ER_NO_SUCH_USER:
    case ER_NON_UPDATABLE_TABLE:
    case ER_UPDATE_TABLE_USED:
    case ER_CANT_UPDATE_USED_TABLE_IN_SF_OR_TRG:
    case ER_NON_DEFAULT_VALUE_FOR_GENERATED_COLUMN:
    case ER_CHECK_CONSTRAINT_VIOLATED:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_WRONG_VALUE:
    case ER_WRONG_VALUE_FOR_TYPE:
    case ER_WRONG_ARGUMENTS:
    case ER_INVALID_GROUP_FUNC_USE:
    case ER_WINDOW_INVALID_WINDOW_FUNC_USE:
    case ER_FT_MATCHING_KEY_NOT_FOUND:
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case ER_CANT_AGGREGATE_3COLLATIONS:
    case ER_CANT_AGGREGATE_NCOLLATIONS:
    case ER_UNKNOWN_COLLATION:
    case ER_INVALID_CHARACTER_STRING:
    case ER_CANNOT_CONVERT_STRING:
    case ER_IMPOSSIBLE_STRING_CONVERSION:
    case ER_CHARACTER_SET_MISMATCH:
    case ER_UNKNOWN_SYSTEM_VARIABLE:
    case ER_UNKNOWN_TIME_ZONE:
      return true;
    default:
      return false;
  }
}

std::string remedy(unsigned code, const Endpoint& endpoint, const Dialect& dialect) {
  switch (code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
      return "check the user and the password, that the account may log in from this host, and whether it requires "
             "TLS or a client certificate (ssl-mode, ssl-cert and ssl-key in the URL)";
    case CR_AUTH_PLUGIN_ERR:
      return "use TLS (ssl-mode=REQUIRED in the URL), or give the server's public key with "
             "server-public-key-path=FILE or get-server-public-key=true";
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
      return "for an account that logs in with a token, put enable-cleartext-plugin, ssl-mode=VERIFY_IDENTITY and "
             "ssl-ca=FILE in the URL; otherwise give it caching_sha2_password";
    case ER_SECURE_TRANSPORT_REQUIRED:
      return "use TLS: put ssl-mode=REQUIRED in the URL";
    case CR_SSL_CONNECTION_ERROR:
      return "check ssl-mode, ssl-ca, ssl-cert and ssl-key in the URL, and that the server's certificate names this "
             "host";
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
      return fmt::format("GRANT {} ON *.* TO {};", dialect.replication_grants, quote_account(endpoint.user));
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return fmt::format("grant that privilege on the whole table to {}", quote_account(endpoint.user));
    default:
      return fmt::format("look up MySQL error {}, and the server's error log", code);
  }
}

}  // namespace

void throw_error(const Endpoint& endpoint, const Dialect& dialect, unsigned code, std::string_view sql_state,
                 std::string_view message) {
  const std::string cause = fmt::format("MySQL at {}: {}", endpoint.label(), message);
  if (is_known_to_pass(code, message)) throw base::Outage(cause);
  if (is_about_statement(code, sql_state)) throw SqlError(code, cause, remedy(code, endpoint, dialect));
  throw base::Rebuff(cause, remedy(code, endpoint, dialect));
}

}  // namespace binlog
