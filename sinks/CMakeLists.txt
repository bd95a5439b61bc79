aftercommit_library(sinks)
target_link_libraries(sinks PUBLIC base PRIVATE rdkafka spdlog::spdlog OpenSSL::SSL PkgConfig::xxhash
                                                    PkgConfig::lz4 PkgConfig::rabbitmq ${CCTZ_LIBRARY})
