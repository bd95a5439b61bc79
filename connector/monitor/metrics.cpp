#include "connector/monitor/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "connector/config/config.h"

namespace connector {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

class Families {
 public:
  explicit Families(std::string pipeline) : pipeline_(std::move(pipeline)) {}

  void open(MetricType type, const std::string& name, const char* help) {
    families_.push_back({"aftercommit_" + name, help, type, {}});
  }
  // Adds to the family that was opened last.
  ClientMetric& add(double value, std::vector<ClientMetric::Label> labels = {}) {
    ClientMetric& metric = families_.back().metric.emplace_back();
    labels.insert(labels.begin(), {"name", pipeline_});
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
    return metric;
  }
  void gauge(const std::string& name, const char* help, double value) {
    open(MetricType::Gauge, name, help);
    add(value);
  }
  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::string pipeline_;
  std::vector<prometheus::MetricFamily> families_;
};

void add_lag(Families& out, const StatusReport& report) {
  out.gauge("lag_seconds", "From commit to acknowledgement, of the last batch or of one that is held up.",
            report.lag_seconds());
  out.open(MetricType::Histogram, "batch_lag_seconds",
           "From commit to acknowledgement, of each batch's oldest transaction.");
  ClientMetric::Histogram& histogram = out.add(0).histogram;
  histogram.sample_sum = report.lag_sum;
  for (size_t i = 0; i < report.lag_counts.size(); ++i) {
    histogram.sample_count += report.lag_counts[i];
    histogram.bucket.push_back({histogram.sample_count, i < StatusReport::kLagBounds.size()
                                                            ? StatusReport::kLagBounds[i]
                                                            : std::numeric_limits<double>::infinity()});
  }
}

void add_rules(Families& out, const Config& config, const StatusReport& report) {
  const std::vector<std::string> labels = rule_labels(config);
  out.open(MetricType::Counter, "messages_total", "Messages that the sink has acknowledged.");
  for (size_t i = 0; i < labels.size(); ++i) out.add(report.counts_of(i).messages, {{"rule", labels[i]}});
  out.open(MetricType::Counter, "resends_total", "Rows that resend has sent again.");
  for (size_t i = 0; i < labels.size(); ++i) out.add(report.counts_of(i).resends, {{"rule", labels[i]}});
  out.open(MetricType::Counter, "dead_letters_total", "Rows that could not be sent, and went to dead_letter.");
  out.add(report.dead_letters);
}

}  // namespace

std::string metrics_text(const StatusReport& report) {
  const Config& config = *report.config;
  Families out(config.name);
  out.gauge("active", "1 if this instance holds the lease and has begun to stream.",
            report.role == StatusReport::Role::active);
  out.gauge("healthy", "0 if nothing flows although it should.", !report.trouble());
  add_lag(out, report);
  add_rules(out, config, report);
  out.open(MetricType::Counter, "gate_wait_seconds_total",
           "Time spent waiting for messages to be readable on a server.");
  for (const auto& [server, seconds] : report.gate_seconds) out.add(seconds, {{"server", server}});
  out.gauge("queue_bytes", "Messages that wait for the sink, and the batch that it is sending.", report.queue_bytes);
  out.gauge("open_xa_branches", "XA branches that are prepared and undecided.", report.open_branches);
  out.gauge("pending_marks", "Rows that are sent and not yet marked.", report.pending_marks);
  if (const auto left = report.seconds_until_purge()) {
    out.gauge("log_purge_seconds", "The least time until the server purges a log that a restart needs.", *left);
  }
  return out.text();
}

}  // namespace connector
