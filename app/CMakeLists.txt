find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_executable(onnxscope
    application.cpp
    bench_command.cpp
    check_command.cpp
    command_line.cpp
    convert_command.cpp
    convert_options.cpp
    import_command.cpp
    import_options.cpp
    info_command.cpp
    main.cpp
    options.cpp
    render_command.cpp
    save_command.cpp
    shapes_command.cpp
    storage_command.cpp
    tensors_command.cpp
    terminal.cpp
    window_command.cpp
)
target_link_libraries(onnxscope PRIVATE onnxscope_ui CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(application.cpp command_line.cpp PROPERTIES
    COMPILE_DEFINITIONS ONNXSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(onnxscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
