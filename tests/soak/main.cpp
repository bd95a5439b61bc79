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

constexpr size_t kShownOfEachKind = 3;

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
  const std::vector<Fault> opening = opening_for(options);
  std::vector<Fault> planned = opening;
  std::mt19937 random(options.seed);
  const auto began = Clock::now();
  size_t done = 0;
  const auto goes_on = [&] {
    if (done < opening.size() || options.is_short) return done < opening.size();
    return options.minutes > 0 ? Clock::now() - began < 1min * options.minutes : done < options.faults;
  };

  struct Count {
    size_t all = 0;
    size_t in_snapshots = 0;
    Clock::duration time{};  // with the recovery
  };
  std::map<std::string_view, Count> counts;
  size_t in_snapshots = 0;
  while (goes_on()) {
    const bool opens = done < opening.size();
    if (done == planned.size())
      std::ranges::copy(deal(options, done == opening.size(), random), std::back_inserter(planned));
    const Fault& fault = planned[done];
    const auto struck = Clock::now();
    if (fault.needs_flow) rig.await_flow();
    // A snapshot is added only once the one before has ended.
    const bool in_snapshot = fault.name != kAddSnapshot && rig.count_strike();
    fmt::print(stderr, "{:5} s  fault {}: {}{}\n", (Clock::now() - began) / 1s, ++done, fault.name,
               in_snapshot ? ", during a snapshot" : "");
    fault.strike(rig, random);
    ++counts[fault.name].all;
    counts[fault.name].in_snapshots += in_snapshot;
    in_snapshots += in_snapshot;
    // One fault in four strikes during the recovery from the one before.
    if (fault.name != kAddSnapshot && (opens || random() % 4 != 0)) rig.await_flow();
    std::this_thread::sleep_for(1ms * (random() % 100));
    counts[fault.name].time += Clock::now() - struck;
  }
  fmt::print("  all  in snapshots  s each\n");
  for (const auto& [name, count] : counts)
    fmt::print("{:5}  {:12}  {:6.1f}  {}\n", count.all, count.in_snapshots,
               count.time / 1.0s / static_cast<double>(count.all), name);
  fmt::print("{} faults, {} of them during a snapshot, in {} s, with sink {} and seed {}\n", done, in_snapshots,
             (Clock::now() - began) / 1s, options.sink, options.seed);
}

void print(const Strings& violations) {
  std::map<std::string, Strings> kinds;
  for (const std::string& violation : violations) kinds[violation.substr(0, violation.find(':'))].push_back(violation);
  for (const auto& [kind, all] : kinds) {
    for (size_t i = 0; i < std::min(all.size(), kShownOfEachKind); ++i) fmt::print("{}\n", all[i]);
    if (all.size() > kShownOfEachKind) fmt::print("{}: {} more\n", kind, all.size() - kShownOfEachKind);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse({argv + 1, argv + argc});
  Rig rig(options);
  strike_all(rig, options);
  const Strings violations = rig.finish();
  if (violations.empty()) return 0;
  print(violations);
  // Unwinding prints the logs of the connectors and servers.
  throw std::runtime_error("a promise was broken");
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
