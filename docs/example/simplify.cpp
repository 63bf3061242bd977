#include <onnxscope/tools.h>

#include <iostream>

namespace tools = onnxscope::tools;

int main(int argc, char** argv) {
    if (const auto status = tools::serveIfWorker(argc, argv)) return *status;
    if (argc != 3) return 2;
    const onnxscope::ModelFile model(argv[1]);
    const onnxscope::ModelFile result =
        tools::convert(model, R"({"simplify": true, "fp16": true})").model;
    for (const auto& sentence : tools::diff(model, result).summary) std::cout << sentence << '\n';
    for (const auto& finding : tools::check(result)) std::cout << finding.message << '\n';
    result.save(argv[2]);
}
