#include "tests/support/files.h"

#include <fmt/core.h>

#include <fstream>
#include <random>
#include <sstream>

namespace support {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / unique_name("aftercommit-test")) {
  std::filesystem::create_directory(path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) throw std::runtime_error("cannot write " + path.string());
}

std::string project_file(std::string_view relative) { return std::filesystem::path(AFTERCOMMIT_SOURCE_DIR) / relative; }

std::string unique_name(std::string_view prefix) { return fmt::format("{}{:08x}", prefix, std::random_device()()); }

}  // namespace support
