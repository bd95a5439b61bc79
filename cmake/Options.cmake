# Compiler and linker settings for every target of the project.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlaps that do not exist in std::string concatenation (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")

# With relaxation, Debian 12's ld corrupts conda-forge's librdkafka.a, which then crashes on getting a producer id.
add_link_options(-Wl,--no-relax)

if(AFTERCOMMIT_SANITIZE)
  add_compile_options(-fsanitize=${AFTERCOMMIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${AFTERCOMMIT_SANITIZE})
endif()

# Unoptimised code spends most of its build on headers.
function(aftercommit_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <condition_variable> <filesystem> <functional>
    <map> <memory> <optional> <set> <thread> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

# In a unity build, the sources of each folder are compiled as one. Their private names must therefore differ.
function(aftercommit_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
    cmake_path(GET folder PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# A static library of every source below the calling folder, but for a main.cpp. Includes are relative to the root.
function(aftercommit_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  aftercommit_unite_folders(${name})
  # The release build has none precompiled, so that ccache serves it.
  if(AFTERCOMMIT_SANITIZE)
    aftercommit_precompile(${name} <spdlog/spdlog.h>)
  endif()
endfunction()
