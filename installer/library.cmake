# The library, its public headers and its CMake package: the component "library".
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/onnxscope)
if(TARGET onnxscope_passes)
    set(tools onnxscope_passes)
endif()
install(TARGETS onnxscope_core onnxscope_onnx ${tools} EXPORT onnxscope
        ARCHIVE COMPONENT library
        FILE_SET HEADERS COMPONENT library)
install(EXPORT onnxscope NAMESPACE onnxscope:: FILE onnxscope-targets.cmake
        DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(onnxscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES onnxscope-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/onnxscope-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)
