aftercommit_library(binlog)
target_link_libraries(binlog
  PUBLIC base
  PRIVATE mysqlclient spdlog::spdlog nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::deflate
          OpenSSL::Crypto)
