aftercommit_library(connector)
target_compile_definitions(connector PRIVATE AFTERCOMMIT_VERSION="${PROJECT_VERSION}")

# The status page is built in.
file(READ http/page.html page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/page.html)
configure_file(http/page.h.in "${PROJECT_BINARY_DIR}/generated/connector/http/page.h" @ONLY)
target_include_directories(connector PRIVATE "${PROJECT_BINARY_DIR}/generated")

target_link_libraries(connector
  PUBLIC binlog sinks spdlog::spdlog
  PRIVATE tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json PkgConfig::curl OpenSSL::Crypto
          Boost::headers PkgConfig::prometheus "${CCTZ_LIBRARY}")

# GCC refuses a member of a private type in a source that another includes.
set_source_files_properties(http/server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(aftercommit cli/main.cpp)
target_compile_definitions(aftercommit PRIVATE AFTERCOMMIT_VERSION="${PROJECT_VERSION}")
if(NOT AFTERCOMMIT_SANITIZE)
  # librdkafka allocates each message on one thread and frees it on another, which glibc's malloc is slow at.
  target_link_libraries(aftercommit PRIVATE "${MIMALLOC_LIBRARY}")
endif()
target_link_libraries(aftercommit PRIVATE connector CLI11::CLI11)
set_target_properties(aftercommit PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(AFTERCOMMIT_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # ThreadSanitizer does not see Asio's fences, which can only add reports.
  set_source_files_properties(http/server.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
