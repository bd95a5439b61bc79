#pragma once

#include <optional>

#include "connector/writeback/row_writer.h"
#include "connector/writeback/writer.h"

namespace connector {

// The RowWriter of a MySQL server. It borrows `config`.
class ServerRowWriter final : public RowWriter {
 public:
  ServerRowWriter(const Config& config, std::stop_token stop) : config_(config), stop_(std::move(stop)) {}

  std::vector<std::string> mark(const Naming& naming, const RuleConfig& rule, const MarkGroup& group) override;
  void give_up(const Resend& resend, const binlog::TableDef& table, std::span<const std::string> keys) override;

 private:
  std::vector<std::string> try_mark(const Naming& naming, const RuleConfig& rule, const MarkGroup& group);
  Writer& writer() { return writer_ ? *writer_ : writer_.emplace(config_, stop_); }

  const Config& config_;
  std::stop_token stop_;
  std::optional<Writer> writer_;
};

}  // namespace connector
