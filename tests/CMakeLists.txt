find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE connector GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json)
gtest_discover_tests(unit_tests PROPERTIES LABELS unit DISCOVERY_MODE PRE_TEST)
