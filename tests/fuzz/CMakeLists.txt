# Every preset knows these sources, so that they are linted. Only the preset `fuzz` can link them.
add_library(fuzzed STATIC EXCLUDE_FROM_ALL inputs.cpp)
target_link_libraries(fuzzed PUBLIC connector nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::deflate)

add_executable(fuzz EXCLUDE_FROM_ALL targets.cpp expressions.cpp)
target_link_libraries(fuzz PRIVATE fuzzed -fsanitize=fuzzer)

add_executable(fuzz_seeds EXCLUDE_FROM_ALL seeds.cpp)
target_link_libraries(fuzz_seeds PRIVATE fuzzed)
