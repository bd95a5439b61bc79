#pragma once

#include "connector/import/connect_settings.h"
#include "connector/import/converters.h"
#include "connector/import/toml_text.h"
#include "connector/import/transforms.h"

// Each adds to the keys of the one rule that stands for a connector, and throws ConfigError.
namespace connector {

// How keys and values are written, for either kind of rule.
void import_encoding(ConnectSettings& connector, const ImportedConverter& key, const ImportedConverter& value,
                     TomlKeys& rule);

void import_changes(ConnectSettings& connector, const ImportedTransforms& transforms, TomlKeys& rule);

// `router` has the settings of the EventRouter, and `encoding` is the value's.
void import_outbox(ConnectSettings& connector, ConnectSettings& router, const std::string& encoding, TomlKeys& rule);

}  // namespace connector
