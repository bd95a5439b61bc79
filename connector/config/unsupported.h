#pragma once

#include <string_view>

namespace connector {

// Throws ConfigError, starting with `subject`, if `name` is planned for that `place` of a config but not built.
void refuse_if_unsupported(std::string_view place, std::string_view name, std::string_view subject);

}  // namespace connector
