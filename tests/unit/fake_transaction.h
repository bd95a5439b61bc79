#pragma once

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binlog/stream/transaction.h"

namespace connector {

// Tables of three INT columns, and row events for them.

using Ints = std::array<int32_t, 3>;
constexpr int32_t kNull = INT32_MIN;

inline binlog::TablePtr int_table(const std::string& name, std::vector<size_t> key = {0},
                                  const std::array<std::string, 3>& columns = {"id", "status", "user_id"}) {
  binlog::TableDef table{.name = {"shop", name}, .key = std::move(key)};
  for (const std::string& column : columns) table.columns.push_back({.name = column, .size = 4});
  return std::make_shared<const binlog::TableDef>(std::move(table));
}

struct FakeTransaction : binlog::Transaction {
  FakeTransaction() : Transaction(testing::TempDir()) {
    commit = {.start = {"binlog.000001", 200}, .end_offset = 300, .time_us = 1'741'064'767'120'000};
  }

  void add(const binlog::TablePtr& table, std::optional<Ints> before, std::optional<Ints> after) {
    using binlog::EventType;
    std::string body = std::string(8, '\0') + std::string("\2\0\3\7\7", before && after ? 5 : 4);
    for (const auto& image : {before, after}) {
      if (!image) continue;
      const size_t nulls = body.size();
      body += '\0';
      for (size_t column = 0; column < 3; ++column) {
        if ((*image)[column] == kNull) {
          body[nulls] |= 1 << column;
        } else {
          body.append(reinterpret_cast<const char*>(&(*image)[column]), 4);
        }
      }
    }
    const EventType type = !before ? EventType::write_rows : after ? EventType::update_rows : EventType::delete_rows;
    rows.append(table, {.type = type, .body = body}, 250);
  }
};

}  // namespace connector
