// benchmark CONNECT_JARS PLUGIN_JARS MYSQLBINLOG REPEATS [PART]...; scripts/benchmark supplies the first four.

#include <algorithm>
#include <iostream>

#include "tests/benchmark/bench.h"

int main(int argc, char** argv) try {
  using namespace benchmark;
  const std::vector<std::pair<std::string, void (*)(Bench&)>> parts{{"backlog", measure_backlogs},
                                                                    {"distance", measure_distance},
                                                                    {"encodings", measure_encodings},
                                                                    {"includes", measure_includes},
                                                                    {"marks", measure_marks},
                                                                    {"rabbitmq", measure_rabbitmq},
                                                                    {"tables", measure_tables},
                                                                    {"latency", measure_latency},
                                                                    {"reading", measure_reading},
                                                                    {"costs", measure_costs},
                                                                    {"scaling", measure_scaling},
                                                                    {"replica", measure_replica},
                                                                    {"expressions", measure_expressions},
                                                                    {"baseline", compare_with_baseline}};
  const Strings arguments(argv + 1, argv + argc);
  const int repeats = std::stoi(arguments.at(3));
  const Strings wanted(arguments.begin() + 4, arguments.end());
  for (const std::string& name : wanted) {
    if (std::ranges::count(parts, name, [](const auto& part) { return part.first; }) == 0) {
      throw std::runtime_error("there is no part " + name + "; see the top of scripts/benchmark");
    }
  }
  Bench bench{arguments[0], arguments[1], arguments[2], repeats};
  for (const auto& [name, measure] : parts) {
    if (wanted.empty() || std::ranges::count(wanted, name) > 0) measure(bench);
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
