# What `cmake --install` and `cpack` deliver. The binary needs none of the other files.
include(GNUInstallDirs)
install(TARGETS gpugate)
file(CREATE_LINK gpugate "${CMAKE_BINARY_DIR}/kubectl-gpugate" SYMBOLIC)
install(FILES "${CMAKE_BINARY_DIR}/kubectl-gpugate" TYPE BIN)
install(FILES packaging/gpugate.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES packaging/gpugate.bash RENAME gpugate
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES packaging/policy.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/gpugate")
install(DIRECTORY policies DESTINATION "${CMAKE_INSTALL_DATADIR}/gpugate")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpugate maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Gives pods that request a GPU what they need to run, and refuses privilege that no admin granted.")
include(CPack)
