#include "base/spool.h"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace binlog
