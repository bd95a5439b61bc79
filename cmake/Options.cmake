# Compiler and linker settings for every target of the project.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlaps that do not exist in std::string concatenation (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Or base/prefetch.h fetches for reading only. Processors without the instruction pass over it.
  add_compile_options(-mprfchw)
endif()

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

# With AFTERCOMMIT_UNITS, the sources of each folder are compiled as one, so their private names must differ. A source
# with settings of its own stays apart. CMake's unity build would write absolute paths, which keep ccache from serving
# another checkout.
function(aftercommit_unite_folders target)
  if(AFTERCOMMIT_UNITS)
    # Once the folder's sources have all their settings.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL aftercommit_write_units ${target})")
  endif()
endfunction()

function(aftercommit_write_units target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(definitions "${source}" COMPILE_DEFINITIONS)
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
    get_source_file_property(is_apart "${source}" SKIP_UNITY_BUILD_INCLUSION)
    if(definitions OR options OR is_apart)
      list(APPEND compiled "${source}")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" unit)
    list(APPEND units ${unit})
    string(APPEND text_of_${unit} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    list(APPEND compiled "${PROJECT_BINARY_DIR}/units/${target}/${unit}.cpp")
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/units/${target}/${unit}.cpp" CONTENT "${text_of_${unit}}")
  endforeach()
  set_target_properties(${target} PROPERTIES SOURCES "${compiled}")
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
