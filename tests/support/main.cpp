// The ctest fixture: `shared_servers DIR` returns once the shared servers are up, with their ports in files in DIR.
// They run until DIR is removed or ctest ends.

#include <unistd.h>

#include <iostream>
#include <thread>

#include "tests/support/shared.h"

namespace {

using namespace support;

void serve(const std::filesystem::path& dir, pid_t ctest) {
  write_file(dir / "mysql", std::to_string(shared_mysql().port()));
  write_file(dir / "gtid_mysql", std::to_string(shared_gtid_mysql().port()));
  write_file(dir / "rabbitmq", std::to_string(shared_rabbitmq().port()));
  write_file(dir / "kafka", std::to_string(shared_kafka().port()));
  // ctest waits for these to close.
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  while (std::filesystem::exists(dir) && kill(ctest, 0) == 0) std::this_thread::sleep_for(100ms);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: shared_servers DIR");
  const std::filesystem::path dir = argv[1];
  std::filesystem::remove_all(dir);
  std::filesystem::create_directories(dir);
  const pid_t ctest = getppid();
  if (fork() == 0) {
    setsid();  // so that Ctrl-C leaves it to clean up
    serve(dir, ctest);
    return 0;
  }
  eventually("the shared servers", [&] { return std::filesystem::exists(dir / "kafka"); }, 3min);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
