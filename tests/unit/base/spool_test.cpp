#include "base/spool.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <list>
#include <random>

namespace binlog {
namespace {

TEST(Spool, AgreesWithAStringOnEitherSideOfItsMemoryLimit) {
  std::mt19937 random(7);
  base::Spool spool(std::filesystem::temp_directory_path());
  std::string model;
  std::string buffer;
  for (int step = 0; step < 400; ++step) {
    const size_t offset = random() % (model.size() + 1);
    const std::string bytes(random() % (size_t{1} << random() % 22), static_cast<char>(step));
    const size_t fitting = std::min(bytes.size(), model.size() - offset);
    if (step % 50 == 49) {
      const size_t size = step % 100 == 99 ? 0 : random() % (3 * base::Spool::kMemoryLimit);
      spool.resize(size);
      model.resize(size);
    } else if (step % 3 == 0) {
      spool.write(offset, bytes.substr(0, fitting));
      model.replace(offset, fitting, bytes, 0, fitting);
    } else {
      ASSERT_TRUE(spool.read(offset, fitting, buffer) == std::string_view(model).substr(offset, fitting)) << step;
      spool.append(bytes);
      model += bytes;
    }
    ASSERT_EQ(spool.size(), model.size());
    ASSERT_LE(spool.memory(), 2 * base::Spool::kMemoryLimit);
  }
}

// The room on the disk of each spill file that this process has open.
std::vector<int64_t> spill_files() {
  std::vector<int64_t> sizes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (read_symlink(entry.path(), closed).string().find("aftercommit-spill-") == std::string::npos) continue;
    struct stat status{};
    EXPECT_EQ(stat(entry.path().c_str(), &status), 0);
    sizes.push_back(status.st_blocks * 512);
  }
  return sizes;
}

TEST(Spool, ManyShareOneDescriptorAndGiveTheirRoomBack) {
  constexpr int64_t kSize = 70'000;
  const auto bytes_of = [](int i) { return std::string(kSize, static_cast<char>(i % 255 + 1)); };
  std::list<base::Spool> spools;
  for (int i = 0; i < 300; ++i) {
    spools.emplace_back(std::filesystem::temp_directory_path()).append(bytes_of(i));
    spools.back().spill();
    ASSERT_LT(spools.back().memory(), 100);
  }
  ASSERT_EQ(spill_files().size(), 1);
  EXPECT_GE(spill_files().front(), 300 * kSize);

  std::string buffer;
  for (int i = 0; i < 299; ++i, spools.pop_front()) ASSERT_TRUE(spools.front().read(0, kSize, buffer) == bytes_of(i));
  EXPECT_LT(spill_files().at(0), 10 * kSize);

  // Neither another spool's bytes nor its own earlier ones show where it grows.
  base::Spool& last = spools.front();
  last.resize(10);
  last.resize(2 * base::Spool::kMemoryLimit);
  EXPECT_TRUE(last.read(0, last.size(), buffer) == bytes_of(299).substr(0, 10) + std::string(last.size() - 10, '\0'));
  spools.clear();
  EXPECT_TRUE(spill_files().empty());
}

}  // namespace
}  // namespace binlog
