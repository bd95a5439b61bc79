aftercommit_library(binlog)
target_link_libraries(binlog
  PUBLIC fmt::fmt
  PRIVATE mysqlclient spdlog::spdlog nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::deflate PkgConfig::xxhash
          OpenSSL::Crypto)
