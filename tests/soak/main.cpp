// The program behind scripts/soak, which says how to call it.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "tests/soak/faults.h"

namespace {

using namespace soak;
using namespace support;
using Clock = std::chrono::steady_clock;

constexpr size_t kViolationsShown = 20;

Options parse(const Strings& words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& flag = words[i];
    const auto number = [&] {
      const std::string& text = words.at(++i);
      if (text.find_first_not_of("0123456789") != std::string::npos) throw std::runtime_error(flag + " needs a number");
      return std::stoi(text);
    };
    if (flag == "--short")
      options.is_short = true;
    else if (flag == "--sink")
      options.sink = words.at(++i);
    else if (flag == "--disk")
      options.disk = words.at(++i);
    else if (flag == "--faults")
      options.faults = number();
    else if (flag == "--minutes")
      options.minutes = number();
    else if (flag == "--seed")
      options.seed = number();
    else
      throw std::runtime_error("unknown flag " + flag + "; see the top of scripts/soak");
  }
  if (options.disk.empty()) throw std::runtime_error("run this through scripts/soak");
  return options;
}

void strike_all(Rig& rig, const Options& options) {
  const std::vector<Fault> faults = faults_for(options);
  std::vector<int> weights(faults.size());
  std::ranges::transform(faults, weights.begin(), &Fault::weight);
  std::discrete_distribution<size_t> choose(weights.begin(), weights.end());
  std::mt19937 random(options.seed);
  const auto began = Clock::now();
  size_t done = 0;
  const auto goes_on = [&] {
    if (options.is_short) return done < faults.size();
    return options.minutes > 0 ? Clock::now() - began < 1min * options.minutes : done < options.faults;
  };

  std::map<std::string_view, size_t> counts;
  while (goes_on()) {
    const Fault& fault = faults[options.is_short ? done : choose(random)];
    fmt::print(stderr, "{:5} s  fault {}: {}\n", (Clock::now() - began) / 1s, ++done, fault.name);
    fault.strike(rig, random);
    ++counts[fault.name];
    // One fault in four strikes during the recovery from the one before.
    if (options.is_short || random() % 4 != 0) rig.await_flow();
    std::this_thread::sleep_for(1ms * (random() % 100));
  }
  for (const auto& [name, count] : counts) fmt::print("{:5}  {}\n", count, name);
  fmt::print("{} faults in {} s, with sink {} and seed {}\n", done, (Clock::now() - began) / 1s, options.sink,
             options.seed);
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse({argv + 1, argv + argc});
  Rig rig(options);
  strike_all(rig, options);
  Strings violations = rig.finish();
  if (violations.empty()) return 0;
  violations.resize(std::min(violations.size(), kViolationsShown));
  for (const std::string& violation : violations) std::cout << violation << '\n';
  // Unwinding prints the logs of the connectors and servers.
  throw std::runtime_error("a promise was broken");
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
