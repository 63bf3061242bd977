#include "onnxscope/onnxscope.h"
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

class ModelFileTest : public QObject {
    Q_OBJECT

private slots:
    void listsReadsAndSaves() {
        const TempFolder folder;
        const onnx::ModelProto proto = matMulChain(2, 32);
        const ModelFile source(writeModel(proto, folder / "a.onnx"));
        QCOMPARE(source.preview(folder / "b.onnx").files.at(1).size, 8192U);
        QCOMPARE(listing(folder.path()), "a.onnx");
        source.save(folder / "b.onnx");

        const ModelFile split(folder / "b.onnx");
        const auto& [name, type, dims, bytes, location, readable] = split.tensors().at(1);
        QCOMPARE(cat(name, " ", type, " ", formatDims(dims), " ", bytes, " ", location),
                 "w1 float32 32×32 4096 b.onnx.data"s);
        QVERIFY(readable && source.tensors()[1].location.empty());
        std::string part(96, '\0');
        const auto read = [&](std::size_t tensor, std::uint64_t offset) {
            split.read(tensor, offset, std::as_writable_bytes(std::span(part)));
        };
        read(1, 4000);
        QCOMPARE(part, proto.graph().initializer(1).raw_data().substr(4000));
        VERIFY_REFUSED(read(1, 4001), BadOption, "has 4096 raw bytes");
        VERIFY_REFUSED(read(1, UINT64_MAX), BadOption, "has 4096 raw bytes");
        VERIFY_REFUSED(read(2, 0), BadOption, "no tensor 2");
        writeFile(folder / "b.onnx.data", seededBytes(8200, 1));
        VERIFY_REFUSED(read(1, 0), SourceChanged, "has changed");
    }
};

REGISTER_SUITE(ModelFileTest)
#include "model_file_test.moc"
