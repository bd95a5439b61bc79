aftercommit_library(base)
target_link_libraries(base PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::xxhash PkgConfig::curl OpenSSL::Crypto)
