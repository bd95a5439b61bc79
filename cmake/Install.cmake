# What `cmake --install` copies, and the Debian package of the same files.
include(GNUInstallDirs)

install(TARGETS aftercommit)
install(FILES "cmake/aftercommit@.service" DESTINATION lib/systemd/system)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples docker TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aftercommit developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It follows the binlog, and sends each message once its transaction can be read.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
include(CPack)
