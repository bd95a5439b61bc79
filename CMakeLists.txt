cmake_minimum_required(VERSION 3.25)
project(aftercommit VERSION 0.1.0 DESCRIPTION "Publishes committed MySQL rows to Kafka or RabbitMQ" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(AFTERCOMMIT_TESTS "Build the tests" ON)
option(AFTERCOMMIT_SHOP "Build the example shop even without the tests" OFF)
option(AFTERCOMMIT_UNITS "Compile each folder as one unit, which halves a first build" OFF)
set(AFTERCOMMIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(base)
add_subdirectory(binlog)
add_subdirectory(sinks)
add_subdirectory(connector)
include(cmake/Install.cmake)

if(AFTERCOMMIT_SHOP OR AFTERCOMMIT_TESTS)
  add_subdirectory(examples/shop)
endif()

if(AFTERCOMMIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
