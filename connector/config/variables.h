#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace connector {

// These throw ConfigError, starting with `subject`.

// Fills in ${NAME} from the environment, ${file:PATH} from a file, less its last line end, and ${properties:PATH:KEY}
// from a .properties file. $${ is a literal ${. What is filled in is not searched again.
std::string expand(std::string_view text, std::string_view subject);

// The same for a URL: what lands in its user, its password or a parameter's value is percent-encoded.
std::string expand_url(std::string_view text, std::string_view subject);

// Whether filling in the text would read a file.
bool reads_file(std::string_view text);
// Runs `read`, which fills in variables again after the start. Throws Rebuff in place of ConfigError, as a secret's
// file may be in the middle of its renewal.
void read_again(const std::function<void()>& read);

// Reads a config or a secret, of up to 4 MiB.
std::string read_small_file(const std::filesystem::path& file, std::string_view subject);

}  // namespace connector
