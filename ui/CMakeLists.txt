find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport DBus)
find_package(QCustomPlotQt6 CONFIG REQUIRED)

add_library(onnxscope_ui STATIC ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
add_folders(onnxscope_ui .)
optimise_lightly(onnxscope_ui)
set_target_properties(onnxscope_ui PROPERTIES AUTOMOC ON AUTORCC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(onnxscope_ui
    PUBLIC onnxscope_passes Qt6::Widgets
    PRIVATE Qt6::DBus Qt6::Svg QCustomPlotQt6::QCustomPlotQt6
)
target_precompile_headers(onnxscope_ui PRIVATE
    <QApplication> <QBoxLayout> <QLabel> <QPainter> <QPushButton> <QTimer> <QTreeWidget> <QtEvents>
    <QDialog> <QLineEdit> <QComboBox> <QStackedWidget> <QToolButton> document/document.h theme/theme.h
)
