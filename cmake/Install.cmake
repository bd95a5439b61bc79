# What `cmake --install` copies, and the Debian package of the same files.
include(GNUInstallDirs)

install(TARGETS aftercommit)
install(FILES "cmake/aftercommit@.service" DESTINATION lib/systemd/system)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples docker TYPE DOC)

# The notices of the libraries whose code is in the program, where scripts/package has left them or Debian keeps them.
function(aftercommit_notice name file)
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices" RENAME "${name}.txt" OPTIONAL)
endfunction()
aftercommit_notice(libmysqlclient "${AFTERCOMMIT_LIBRARIES}/share/doc/mysql/LICENSE")
aftercommit_notice(librdkafka "${AFTERCOMMIT_LIBRARIES}/share/doc/librdkafka/LICENSES.txt")
foreach(package libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR} libcli11 nlohmann-json3 libfmt libspdlog libtomlplusplus)
  aftercommit_notice(${package} /usr/share/doc/${package}-dev/copyright)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aftercommit developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It follows the binlog, and sends each message once its transaction can be read.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
include(CPack)
