#include "tests/benchmark/plot.h"

#include <algorithm>

namespace benchmark {
namespace {

constexpr size_t kPanelWidth = 440;
constexpr size_t kPanelHeight = 120;
constexpr double kLabelWidth = 130;
constexpr double kLongestBar = 240;

std::string draw(const Panel& panel) {
  double highest = 0;
  for (const Bar& bar : panel.bars) highest = std::max(highest, bar.value.quantile(1));
  std::string svg = fmt::format(R"(<text y="14" font-weight="bold">{}</text>)", panel.title);
  int y = 26;
  for (const Bar& bar : panel.bars) {
    const auto x = [&](double share) { return kLabelWidth + kLongestBar * bar.value.quantile(share) / highest; };
    svg += fmt::format(R"(<text y="{0}">{1}</text><rect x="{2}" y="{3}" width="{4:.1f}" height="18" fill="{5}"/>)"
                       R"(<path d="M{6:.1f} {7}H{8:.1f}" stroke="#222"/><text x="{9:.1f}" y="{0}">{10}</text>)",
                       y + 14, bar.label, kLabelWidth, y, x(0.5) - kLabelWidth, y == 26 ? "#2563c9" : "#aab3bf", x(0),
                       y + 9, x(1), x(1) + 6, figure(bar.value.median()));
    y += 25;
  }
  return svg;
}

}  // namespace

std::string plot(const std::vector<Panel>& panels) {
  std::string svg =
      fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
                  R"(font-size="13" fill="#1c2430"><rect width="100%" height="100%" fill="#fff"/>)"
                  "\n",
                  2 * kPanelWidth + 20, (panels.size() + 1) / 2 * kPanelHeight + 10);
  for (size_t i = 0; i < panels.size(); ++i) {
    svg += fmt::format("<g transform=\"translate({} {})\">{}</g>\n", 15 + i % 2 * kPanelWidth,
                       12 + i / 2 * kPanelHeight, draw(panels[i]));
  }
  return svg + "</svg>\n";
}

}  // namespace benchmark
