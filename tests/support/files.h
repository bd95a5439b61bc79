#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace support {

// A new directory, removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Empty if there is no such file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

// The absolute path of a file of the checkout.
std::string project_file(std::string_view relative);

// `prefix` and a suffix that no other test uses: a valid name for a database, a topic or a connector.
std::string unique_name(std::string_view prefix);

}  // namespace support
