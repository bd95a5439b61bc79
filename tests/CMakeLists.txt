find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_subdirectory(fuzz)
add_subdirectory(simulation)

# Tests spend their time in the program or waiting for servers, so optimising them would only slow the build.
add_compile_options(-O0)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} soak/checker.cpp)
target_link_libraries(unit_tests PRIVATE connector GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json
  PkgConfig::zstd)
aftercommit_precompile(unit_tests <gmock/gmock.h>)
aftercommit_unite_folders(unit_tests)
set_source_files_properties(unit/docs_test.cpp PROPERTIES COMPILE_DEFINITIONS AFTERCOMMIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
gtest_discover_tests(unit_tests PROPERTIES LABELS unit DISCOVERY_MODE PRE_TEST)

add_subdirectory(support)
add_subdirectory(benchmark)

file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS server/*.cpp)
add_executable(server_tests ${server_sources})
target_link_libraries(server_tests PRIVATE test_support connector GTest::gmock_main rdkafka nlohmann_json::nlohmann_json)
set_source_files_properties(server/examples/patterns_test.cpp server/examples/shop_test.cpp
  server/examples/spring_test.cpp
  PROPERTIES COMPILE_DEFINITIONS AFTERCOMMIT_SHOP_DIR="${PROJECT_BINARY_DIR}/examples/shop")
add_library(token_plugin MODULE token_plugin/token_plugin.cpp)
set_source_files_properties(server/connector/reload/reload_test.cpp
  PROPERTIES COMPILE_DEFINITIONS AFTERCOMMIT_TOKEN_PLUGIN="$<TARGET_FILE:token_plugin>")
aftercommit_precompile(server_tests <gmock/gmock.h>)
aftercommit_unite_folders(server_tests)
add_dependencies(server_tests shared_servers shop token_plugin)
if(TARGET aftercommit)
  add_dependencies(server_tests aftercommit)
endif()

set(servers "${CMAKE_CURRENT_BINARY_DIR}/servers")
add_test(NAME start_shared_servers COMMAND shared_servers "${servers}")
add_test(NAME stop_shared_servers COMMAND "${CMAKE_COMMAND}" -E rm -rf "${servers}")
set_tests_properties(start_shared_servers PROPERTIES FIXTURES_SETUP servers)
set_tests_properties(stop_shared_servers PROPERTIES FIXTURES_CLEANUP servers)

# Suites named Slow* are left to `scripts/test slow`, and Consumers to `scripts/test consumers`.
gtest_discover_tests(server_tests DISCOVERY_MODE PRE_TEST TEST_FILTER "-Slow*:Consumers.*:OlderServers*:MariaDb*" NO_PRETTY_VALUES
  PROPERTIES LABELS server FIXTURES_REQUIRED servers TIMEOUT 600 ENVIRONMENT "AFTERCOMMIT_TEST_SERVERS=${servers}")

# A short part on each of the other servers. `scripts/test versions` runs more.
set(short_part "OlderServers*:Cases.*/Defaults:Gate.NoOrderIsMissed*/Defaults")
add_test(NAME OtherServers.MySql57 COMMAND server_tests "--gtest_filter=${short_part}")
add_test(NAME OtherServers.MariaDb COMMAND server_tests "--gtest_filter=MariaDb*:${short_part}-*/Gtids")
set_tests_properties(OtherServers.MySql57 PROPERTIES LABELS server TIMEOUT 600 ENVIRONMENT AFTERCOMMIT_MYSQL=5.7)
set_tests_properties(OtherServers.MariaDb PROPERTIES LABELS server TIMEOUT 600 ENVIRONMENT AFTERCOMMIT_MYSQL=mariadb)

file(GLOB soak_sources CONFIGURE_DEPENDS soak/*.cpp)
add_executable(soak ${soak_sources})
target_link_libraries(soak PRIVATE test_support)
aftercommit_unite_folders(soak)
add_dependencies(soak aftercommit shared_servers)
foreach(sink kafka rabbitmq file)
  add_test(NAME Soak.${sink} COMMAND "${PROJECT_SOURCE_DIR}/scripts/soak" --sink ${sink} --short)
  set_tests_properties(Soak.${sink} PROPERTIES LABELS server FIXTURES_REQUIRED servers TIMEOUT 300
    ENVIRONMENT "AFTERCOMMIT_TEST_SERVERS=${servers};AFTERCOMMIT_SOAK=$<TARGET_FILE:soak>")
endforeach()
