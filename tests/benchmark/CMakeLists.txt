file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmark EXCLUDE_FROM_ALL ${sources})
target_link_libraries(benchmark PRIVATE test_support rdkafka)
add_dependencies(benchmark aftercommit)
