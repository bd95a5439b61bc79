aftercommit_library(base)
target_link_libraries(base PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog PkgConfig::xxhash
                            PkgConfig::curl OpenSSL::Crypto)
