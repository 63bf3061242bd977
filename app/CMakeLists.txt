find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_executable(onnxscope)
add_folders(onnxscope .)
optimise_lightly(onnxscope)
target_link_libraries(onnxscope PRIVATE onnxscope_ui CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(onnxscope PRIVATE ONNXSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(onnxscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
