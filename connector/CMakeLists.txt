aftercommit_library(connector)
target_compile_definitions(connector PRIVATE AFTERCOMMIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(connector
  PUBLIC binlog sinks spdlog::spdlog
  PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json PkgConfig::curl OpenSSL::Crypto
          "${CCTZ_LIBRARY}")
