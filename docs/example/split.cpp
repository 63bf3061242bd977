#include <onnxscope/onnxscope.h>

#include <iostream>

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const onnxscope::ModelFile model(argv[1]);
    for (const auto& tensor : model.tensors())
        std::cout << tensor.name << ' ' << tensor.bytes << '\n';
    const auto report = [](const onnxscope::Progress& now) { std::cerr << now.text() << '\r'; };
    model.save(argv[2], {.layout = onnxscope::SaveLayout::ExternalData}, {.onProgress = report});
}
