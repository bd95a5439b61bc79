aftercommit_library(test_support)
target_link_libraries(test_support PUBLIC binlog GTest::gmock PRIVATE rdkafka PkgConfig::rabbitmq nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE AFTERCOMMIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                AFTERCOMMIT_PROGRAM="${PROJECT_BINARY_DIR}/aftercommit")

add_executable(shared_servers main.cpp)
target_link_libraries(shared_servers PRIVATE test_support)

# Tests parse many thousands of messages.
set_source_files_properties(message.cpp PROPERTIES COMPILE_OPTIONS -O2)
