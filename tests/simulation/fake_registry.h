#pragma once

#include <vector>

#include "connector/registry/schema_registry.h"
#include "sinks/batch.h"
#include "tests/simulation/process.h"
#include "tests/support/avro.h"

namespace simulation {

// The schemas that a registry holds, and a consumer that reads by them. It outlasts the connector's processes.
class Subjects {
 public:
  uint32_t add(const connector::SubjectSchema& schema);
  // A key or a value of any encoding, as plain JSON. Throws Violation if its schema is not that subject's.
  std::string read(const sinks::Payload& payload, std::string_view topic, bool is_key);

  bool frozen = false;

 private:
  std::vector<connector::SubjectSchema> schemas_;  // the id is one more than the index
  support::AvroDecoder decoder_{[this](uint32_t id) { return schemas_.at(id - 1).text; }};
};

// One connection to the registry. It borrows `process` and `subjects`.
class FakeRegistry final : public connector::SchemaRegistry {
 public:
  FakeRegistry(Process& process, Subjects& subjects, std::stop_token stop)
      : process_(process), subjects_(subjects), stop_(std::move(stop)) {}

  uint32_t id_of(const connector::SubjectSchema& schema) override;

 private:
  Process& process_;
  Subjects& subjects_;
  std::stop_token stop_;
};

}  // namespace simulation
