// Positions in a log file are 32 bits wide, and one transaction can take a file past that.

#include <filesystem>
#include <fstream>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(SlowHugeLog);

TEST_P(SlowHugeLog, AKillBeyondFourGibibytesLosesNothing) {
  MySql mysql(flags());
  Shop shop(mysql);
  shop.sql("ALTER TABLE orders ADD note MEDIUMTEXT");
  Connector connector({.source = mysql.url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql("BEGIN");
  for (int id = 1; id <= 4500; ++id) {
    shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES ({}, REPEAT('x', 1048576))", id));
  }
  shop.sql("COMMIT");
  ASSERT_GT(std::filesystem::file_size(mysql.data_file("binlog.000001")), 4500ULL << 20);

  connector.launch().wait_until(
      "order 4300", [&] { return std::filesystem::file_size(connector.file()) > 4300ULL << 20; }, 20min);
  connector.kill();
  shop.place(4501);
  ASSERT_EQ(connector.launch({"--to", "now"}).wait(20min).exit_code, 0);

  std::ifstream file(connector.file());
  int id = 0;
  for (std::string line; std::getline(file, line);) {
    ASSERT_NE(line.find(fmt::format(R"("after":{{"id":{},)", ++id)), std::string::npos) << "line " << id;
  }
  EXPECT_EQ(id, 4501);
  EXPECT_EQ(connector.offset(), end_of_log(mysql));
}

}  // namespace
