# The .deb. It holds the program, and not the library.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} onnxscope program /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The onnxscope maintainers <maintainers@onnxscope.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Inspect, split, check and convert ONNX models of any size")
set(CPACK_PACKAGE_DESCRIPTION "Shows a model's graph and where its bytes are without loading its weights,
moves them into or out of external data files, and times ways of saving.
It checks, simplifies and converts models, and imports them from PyTorch.
It is a desktop program and a command line.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded while running.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, hicolor-icon-theme")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, qt6-wayland")

set(CPACK_SOURCE_GENERATOR "")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
