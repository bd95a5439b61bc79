# Finds the libraries. libmysqlclient and librdkafka may come from a conda environment, AFTERCOMMIT_LIBRARIES.
if(DEFINED ENV{AFTERCOMMIT_CACHE})
  set(cache "$ENV{AFTERCOMMIT_CACHE}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(cache "$ENV{XDG_CACHE_HOME}/aftercommit")
else()
  set(cache "$ENV{HOME}/.cache/aftercommit")
endif()
set(AFTERCOMMIT_LIBRARIES "${cache}/libraries" CACHE PATH "A prefix with libmysqlclient.a and librdkafka.a")

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(client_support REQUIRED IMPORTED_TARGET zlib liblz4 libsasl2)
find_library(CCTZ_LIBRARY cctz REQUIRED)

# The include path is the library's own folder, which keeps a conda environment's other headers out of the build.
function(aftercommit_import name header folder)
  find_path(${name}_INCLUDE_DIR ${header} HINTS "${AFTERCOMMIT_LIBRARIES}/include" PATH_SUFFIXES ${folder} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${ARGN} HINTS "${AFTERCOMMIT_LIBRARIES}/lib" PATH_SUFFIXES mysql REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}")
  target_include_directories(${name} INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_libraries(${name} INTERFACE OpenSSL::SSL PkgConfig::zstd PkgConfig::curl PkgConfig::client_support resolv
                                          Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# Static only: the shared library does not export the character set tables.
aftercommit_import(mysqlclient mysql.h mysql libmysqlclient.a)
aftercommit_import(rdkafka rdkafka.h librdkafka librdkafka.a rdkafka)
