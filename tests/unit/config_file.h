#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "connector/config/config.h"

namespace connector {

// Five lines, so a rule that follows starts on line 6.
inline const std::string kConfigHead = R"(name = "n"
[source]
url = "mysql://cdc@db"
[sink]
url = "kafka://broker"
)";

// A file that lasts as long as this object.
class ScratchFile {
 public:
  ScratchFile(const std::string& name, const std::string& text)
      : path_(testing::TempDir() + std::to_string(getpid()) + '-' + name) {
    std::ofstream(path_, std::ios::binary) << text;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

inline Config load_text(const std::string& text) { return load_config(ScratchFile("c.toml", text).path()); }

// "cause | fix" of the Error that `action` throws.
template <typename Error = base::ConfigError, typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what() + (" | " + error.fix());
  }
  return "no error";
}

}  // namespace connector
