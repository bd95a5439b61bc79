# Every preset knows these sources, so that they are linted. Only the preset `fuzz` can link them.
set(root "${PROJECT_SOURCE_DIR}")
if(AFTERCOMMIT_SANITIZE MATCHES fuzzer)
  file(GLOB parsers CONFIGURE_DEPENDS ${root}/binlog/sql/*.cpp ${root}/binlog/wire/*.cpp
       ${root}/binlog/value/*.cpp ${root}/connector/format/value_*.cpp)
  foreach(name catalog history history_codec schema_dump table_clauses table_edit table_schema)
    list(APPEND parsers ${root}/binlog/schema/${name}.cpp)
  endforeach()
  foreach(name compare compiler compute expression json_normaliser json_query lexer mixer moments parser sha2
          text_functions vocabulary write_sql)
    list(APPEND parsers ${root}/connector/expression/${name}.cpp)
  endforeach()
  foreach(name collation exact_number)
    list(APPEND parsers ${root}/binlog/client/${name}.cpp)
  endforeach()
  foreach(name base/assert base/hash base/json base/letter_case base/utf8 base/words binlog/client/charset
          binlog/client/connection binlog/client/library binlog/client/session binlog/statements/program
          connector/config/point connector/config/times connector/format/pieces connector/state/codec
          connector/state/marks sinks/record)
    list(APPEND parsers ${root}/${name}.cpp)
  endforeach()
endif()

add_library(fuzzed STATIC EXCLUDE_FROM_ALL inputs.cpp ${parsers})
target_include_directories(fuzzed PUBLIC "${root}")
target_link_libraries(fuzzed PUBLIC fmt::fmt mysqlclient nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::deflate
                                    PkgConfig::xxhash OpenSSL::Crypto "${CCTZ_LIBRARY}")

add_executable(fuzz EXCLUDE_FROM_ALL targets.cpp expressions.cpp)
target_link_libraries(fuzz PRIVATE fuzzed -fsanitize=fuzzer)

add_executable(fuzz_seeds EXCLUDE_FROM_ALL seeds.cpp)
target_link_libraries(fuzz_seeds PRIVATE fuzzed)
