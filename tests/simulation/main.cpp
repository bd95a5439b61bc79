// Plays seeds 1 to 1,000, or those that the flags pick, and fails if one breaks a promise.

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "tests/simulation/scenario.h"

namespace {

constexpr int kMostFailures = 10;

int play_all(uint64_t first, uint64_t count) {
  const auto directory = std::filesystem::temp_directory_path() / fmt::format("aftercommit-simulation-{}", getpid());
  std::filesystem::create_directory(directory);
  simulation::Tally tally;
  int failures = 0;
  uint64_t seed = first;
  for (; seed < first + count && failures < kMostFailures; ++seed) {
    try {
      simulation::play(seed, directory, tally);
    } catch (const std::exception& error) {
      fmt::print("seed {}: {}\n", seed, error.what());
      std::fflush(stdout);
      ++failures;
    }
  }
  std::filesystem::remove_all(directory);
  for (const auto& [what, times] : tally) fmt::print("{:>10} {}\n", times, what);
  fmt::print("{} of the seeds {} to {} failed\n", failures, first, seed - 1);
  return failures == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  uint64_t first = 1;
  uint64_t count = 1000;
  for (size_t i = 0; i < words.size(); i += 2) {
    const uint64_t number = std::stoull(words.at(i + 1));
    if (words[i] == "--seed" || words[i] == "--from")
      first = number;
    else if (words[i] != "--seeds")
      throw std::invalid_argument(words[i]);
    if (words[i] != "--from") count = words[i] == "--seed" ? 1 : number;
  }
  spdlog::set_pattern("%v");
  spdlog::set_level(count == 1 ? spdlog::level::info : spdlog::level::off);
  return play_all(first, count);
} catch (const std::logic_error&) {
  std::fputs("usage: simulation [--seeds COUNT] [--from SEED] | --seed SEED\n", stderr);
  return 2;
}
