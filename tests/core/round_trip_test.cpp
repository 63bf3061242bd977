
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

class RandomModels {
public:
    explicit RandomModels(std::uint32_t seed) : random_(seed) {}

    Path write(const Path& path) {
        writeFile(path.parent_path() / "shared.bin", seededBytes(kSharedBytes, below(1000)));
        onnx::ModelProto model = oneIn(4) ? tensorsEverywhere() : emptyModel();
        fill(*model.mutable_graph(), 0);
        return writeModel(model, path);
    }

    SaveOptions options() {
        SaveOptions options{.flush = false, .verify = true, .overwrite = true};
        if (oneIn(5)) options.layout = SaveLayout::SingleFile;
        if (oneIn(3)) options.location = "sub/w.bin";
        options.threshold = oneIn(2) ? 0 : below(2000);
        if (oneIn(2)) options.alignment = 1U << below(13);
        if (oneIn(2)) options.maxFileSize = 1 + below(8000);
        options.filePerTensor = oneIn(4);
        options.deduplicate = oneIn(2);
        options.threads = below(5);
        return options;
    }

private:
    static constexpr unsigned kSharedBytes = 8000;

    unsigned below(unsigned end) { return static_cast<unsigned>(random_() % end); }
    bool oneIn(unsigned chances) { return below(chances) == 0; }

    TensorProto tensor() {
        const std::string name = cat("t", below(20));
        if (oneIn(4))
            return externalFloats(name, 1 + below(500), "shared.bin", below(kSharedBytes - 2000));
        const auto type = static_cast<int>(1 + below(TensorProto::INT2));
        if (type == TensorProto::STRING) return bareTensor(name, type, {0});
        // Few sizes and seeds, so that some tensors are identical.
        const int entries = 2 << below(10);
        TensorProto typed = typedTensor(name, type, entries, below(2));
        if (oneIn(2)) return typed;
        TensorProto raw = bareTensor(name, type, {typed.dims(0)});
        raw.set_raw_data(rawBytesOf(typed));
        return raw;
    }

    void fill(onnx::GraphProto& graph, int depth) {
        for (unsigned left = below(10); left > 0; --left) {
            if (depth < 2 && oneIn(5)) {
                fill(addSubgraph(addNode(graph, "Loop", {}, {"out"}), "body"), depth + 1);
            } else if (oneIn(8)) {
                addNode(graph, "Reshape", {"x", cat("t", below(20))}, {"reshaped"});
            } else if (oneIn(3)) {
                *graph.add_node() = makeConstant(tensor());
            } else {
                *graph.add_initializer() = tensor();
            }
        }
    }

    std::mt19937 random_;
};

std::string describe(const SaveSummary& summary) {
    std::string text = notesOf(summary);
    for (const OutputFile& file : summary.files) {
        text += cat(" ", file.path.native(), " ", file.size, " ", file.tensorCount);
    }
    return text;
}

}  // namespace

class RoundTripTest : public QObject {
    Q_OBJECT

private slots:
    void anyModelSurvivesAnySave_data() {
        QTest::addColumn<unsigned>("firstSeed");
        for (unsigned seed = 0; seed < 150; seed += kSeedsPerRow) QTest::addRow("%u", seed) << seed;
    }

    void anyModelSurvivesAnySave() {
        QFETCH(const unsigned, firstSeed);
        for (unsigned seed = firstSeed; seed < firstSeed + kSeedsPerRow; ++seed) {
            check(seed);
            QVERIFY2(!QTest::currentTestFailed(), cat("seed ", seed).c_str());
        }
    }

private:
    static constexpr unsigned kSeedsPerRow = 50;

    static void check(unsigned seed) {
        const TempFolder folder;
        RandomModels random(seed);
        const Path source = random.write(folder / "in/source.onnx");
        const std::string meaning = meaningOf(source);
        const Path out = folder / "out";
        const Path target = out / "m.onnx";
        fs::create_directory(out);

        const SaveOptions options = random.options();
        const ModelPtr model = loadModel(source);
        const SaveSummary preview = previewSave(*model, target, options);
        QCOMPARE(listing(out), ""s);
        const SaveSummary result = saveModel(*model, target, options);
        QCOMPARE(describe(result), describe(preview));
        QCOMPARE(meaningOf(target), meaning);
        std::size_t tensors = 0;
        for (const OutputFile& file : result.files) {
            QCOMPARE(fs::file_size(file.path), file.size);
            tensors += file.tensorCount;
        }
        QCOMPARE(tensors, model->tensors.size());

        QVERIFY(resave(target, target, options).totalBytes() <= result.totalBytes());
        QCOMPARE(meaningOf(target), meaning);

        resave(target, target, random.options());
        QCOMPARE(meaningOf(target), meaning);
        QVERIFY(!contains(listing(out), ".saving-"));
    }
};

REGISTER_SUITE(RoundTripTest)
#include "round_trip_test.moc"
