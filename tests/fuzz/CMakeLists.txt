add_library(onnxscope_wire_check STATIC wire_check.cpp wire_seeds.cpp)
target_link_libraries(onnxscope_wire_check PUBLIC onnxscope_test_support)

if(ONNXSCOPE_SANITIZERS MATCHES "fuzzer")
    add_executable(fuzz_wire fuzz_wire.cpp)
    target_link_libraries(fuzz_wire PRIVATE onnxscope_wire_check)
    target_link_options(fuzz_wire PRIVATE -fsanitize=fuzzer)
endif()
