embed_script(export_to_onnx.py)
add_library(onnxscope_pytorch STATIC
    exporter.cpp
    import.cpp
    python_stack.cpp
    pythons.cpp
    replacement.cpp
    request.cpp
)
target_include_directories(onnxscope_pytorch PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(onnxscope_pytorch PUBLIC onnxscope_convert PRIVATE nlohmann_json::nlohmann_json)
