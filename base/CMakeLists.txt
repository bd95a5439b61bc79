aftercommit_library(base)
target_link_libraries(base PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog PkgConfig::xxhash
                            PkgConfig::curl PkgConfig::re2 OpenSSL::Crypto Boost::headers)
