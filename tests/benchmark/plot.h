#pragma once

#include <string>
#include <vector>

#include "tests/benchmark/bench.h"

namespace benchmark {

struct Bar {
  std::string label;
  Spread value;
};

// Bars on one scale. The first is ours.
struct Panel {
  std::string title;
  std::vector<Bar> bars;
};

// An SVG of the panels, two to a row, with a whisker over each bar's runs.
std::string plot(const std::vector<Panel>& panels);

}  // namespace benchmark
