#pragma once

#include <string>

#include "connector/import/connect_settings.h"

namespace connector {

// One of Connect's converters, in the words of our keys.
struct ImportedConverter {
  std::string encoding;
  bool has_numeric_decimals = false;
  std::string registry;  // a URL, for Avro
  std::string subjects;  // empty for the default
};

// `part` is "key" or "value". A connector that names no converter has the worker's, with the worker's options.
ImportedConverter import_converter(const std::string& part, ConnectSettings& connector, ConnectSettings& worker);

}  // namespace connector
