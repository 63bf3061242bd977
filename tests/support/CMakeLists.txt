add_library(onnxscope_test_support STATIC decoder_builder.cpp files.cpp model_builder.cpp reference.cpp)
target_link_libraries(onnxscope_test_support PUBLIC onnxscope_core onnxscope_onnx)
set_target_properties(onnxscope_test_support PROPERTIES UNITY_BUILD ${ONNXSCOPE_UNITY_BUILD})

add_library(onnxscope_private_home OBJECT private_home.cpp)

add_library(onnxscope_qt_handovers OBJECT EXCLUDE_FROM_ALL qt_handovers.cpp)
target_compile_options(onnxscope_qt_handovers PRIVATE -fno-sanitize=thread)
target_link_libraries(onnxscope_qt_handovers PRIVATE Qt6::Core)
target_link_options(onnxscope_qt_handovers INTERFACE
    LINKER:--wrap=_ZN11QThreadPool5startESt8functionIFvvEEi
    LINKER:--wrap=_ZN11QThreadPool11waitForDoneEi
    LINKER:--wrap=_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv
)

add_library(custom_operators MODULE custom_operators.cpp)
target_include_directories(custom_operators SYSTEM PRIVATE ${RUNTIME_INCLUDE_DIR})
