#include "sinks/file/request_directory.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "base/assert.h"
#include "sinks/file/file.h"
#include "sinks/record.h"

namespace sinks {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".note";

// Empty for a file that the holder has just removed.
std::string content_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

}  // namespace

void RequestDirectory::post(std::string_view note, const std::stop_token& /*stop*/) {
  ASSERT_HOLDS(!path_.empty());
  create_durably(path_);
  const std::string name = fmt::format("{:016x}", checksum(note));
  replace_file(path_ / (name + std::string(kExtension)), path_ / name, note);
}

std::vector<std::string> RequestDirectory::read(const std::stop_token& /*stop*/) {
  std::vector<std::string> notes;
  for (const fs::path& file : files()) notes.push_back(content_of(file));
  return notes;
}

void RequestDirectory::discard(const IsSpent& is_spent, const std::stop_token& /*stop*/) {
  std::error_code ignored;
  for (const fs::path& file : files()) {
    if (is_spent(content_of(file))) fs::remove(file, ignored);
  }
}

std::vector<fs::path> RequestDirectory::files() const {
  std::vector<fs::path> found;
  std::error_code none_posted;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, none_posted)) {
    if (entry.path().extension() == kExtension) found.push_back(entry.path());
  }
  return found;
}

}  // namespace sinks
