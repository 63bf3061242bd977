
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

TensorProto bytesTensor(const std::string& name, std::int64_t size, std::uint32_t seed) {
    TensorProto tensor = bareTensor(name, TensorProto::UINT8, {size});
    tensor.set_raw_data(seededBytes(size, seed));
    return tensor;
}

/// One of a tensor's external keys for each tensor, "-" where it is inline.
std::string keysIn(const Path& path, const std::string& key) {
    onnx::ModelProto model = readModel(path);
    Names values;
    for (const TensorProto* tensor : tensorsIn(model)) {
        values.push_back(tensor->external_data().empty() ? "-" : externalKey(*tensor, key));
    }
    return join(values, " ");
}

std::string externalNamesIn(const Path& path) {
    onnx::ModelProto model = readModel(path);
    Names names;
    for (const TensorProto* tensor : tensorsIn(model)) {
        if (!tensor->external_data().empty()) names.push_back(tensor->name());
    }
    return join(names, ", ");
}

}  // namespace

class SaveLayoutTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        folder_ = std::make_unique<TempFolder>();
        source_ = *folder_ / "in/source.onnx";
        out_ = *folder_ / "out";
        target_ = out_ / "m.onnx";
        fs::create_directory(out_);
    }

    void mergingGivesTheSameBytes() {
        onnx::ModelProto model = tensorsEverywhere();
        *model.mutable_graph()->add_initializer() =
            typedTensor("typed", TensorProto::INT64, 500, 1);
        save(model, {.layout = SaveLayout::SingleFile});
        QCOMPARE(readFile(target_), readFile(source_));
    }

    void movesTensorsFromTheThresholdUp() {
        save(modelOf({bytesTensor("a", 1023, 1), bytesTensor("b", 1024, 2)}), {});
        QCOMPARE(keysIn(target_, "location"), "- m.onnx.data"s);
        VERIFY_CONTAINS(notesOf(save({.threshold = 1025})), "there is no data file");
        QCOMPARE(keysIn(target_, "location"), "- -"s);
    }

    void movesOnlyWhatOnnxLoadsAgain() {
        onnx::ModelProto model = tensorsEverywhere();
        auto& graph = *model.mutable_graph();
        *graph.add_initializer() = typedTensor("typed", TensorProto::FLOAT16, 500, 1);
        *graph.add_initializer() = bareTensor("empty", TensorProto::FLOAT, {0});
        (*graph.add_initializer() = bareTensor("text", TensorProto::STRING, {1}))
            .add_string_data("abc");
        const std::string notes = notesOf(save(model, {.threshold = 0}));
        QCOMPARE(externalNamesIn(target_),
                 "constant, subgraph, graph list, initializer, typed, function constant"s);
        VERIFY_CONTAINS(notes, "onnx.load would not read them");
    }

    void keepsShapeOperandsInlineWhereverTheyAreUsed() {
        const Dims many(200, 1);
        onnx::ModelProto model =
            modelOf({int64Tensor("sizes", many), int64Tensor("captured", many),
                     int64Tensor("passed", many), int64Tensor("indices", many),
                     int64Tensor("shadowed", many), int64Tensor("few", {1, 2})});
        auto& graph = *model.mutable_graph();
        *graph.add_node() = makeConstant(floatTensor("scales", {4}, 1));
        addNode(graph, "Resize", {"x", "", "scales"}, {"a"});
        addNode(graph, "Split", {"x", "sizes"}, {"b"});
        addNode(graph, "Gather", {"x", "indices"}, {"c"});
        addNode(graph, "Concat", {"few", "few"}, {"d"});
        auto& inner =
            addSubgraph(addNode(addSubgraph(addNode(graph, "If", {"x"}, {"e"}), "then_branch"),
                                "Loop", {}, {"f"}),
                        "body");
        *inner.add_initializer() = int64Tensor("shadowed", many);
        addNode(inner, "Reshape", {"x", "captured"}, {"g"});
        addNode(inner, "Tile", {"x", "shadowed"}, {"h"});

        addNode(graph, "Outer", {"passed"}, {"i"});
        for (const auto& [name, node] :
             {std::pair("Outer", makeNode("Inner", {"p"}, {"q"})),
              std::pair("Inner", makeNode("Expand", {"x", "p"}, {"q"}))}) {
            onnx::FunctionProto& function = *model.add_functions();
            function.set_name(name);
            function.add_input("p");
            *function.add_node() = node;
        }
        VERIFY_CONTAINS(notesOf(save(model, {.threshold = 0})), "shape inference reads them");
        QCOMPARE(keysIn(target_, "offset"), "- - - - - 0 1600 -"s);
    }

    void alignsByElementAndLargeTensorsByPage() {
        save(modelOf({bytesTensor("a", 1025, 1), floatTensor("b", {256}, 2),
                      bytesTensor("c", 65'536, 3)}),
             {});
        QCOMPARE(keysIn(target_, "offset"), "0 1028 4096"s);
        save({.alignment = 0});
        QCOMPARE(keysIn(target_, "offset"), "0 1025 2049"s);
        save({.alignment = 64 * kKiB});
        QCOMPARE(keysIn(target_, "offset"), "0 65536 131072"s);
    }

    void shardsByMaximumSize() {
        const SaveSummary summary =
            save(modelOf({bytesTensor("a", 1500, 1), bytesTensor("b", 1500, 2),
                          bytesTensor("c", 4000, 3), bytesTensor("d", 1500, 4)}),
                 {.location = "sub/./w.bin", .maxFileSize = 3000});
        QCOMPARE(
            keysIn(target_, "location"),
            "sub/w-00001-of-00003.bin sub/w-00001-of-00003.bin sub/w-00002-of-00003.bin sub/w-00003-of-00003.bin"s);
        VERIFY_CONTAINS(notesOf(summary), "alone in a larger file: “c”");
    }

    void namesAFileForEachTensorPortably() {
        std::vector<TensorProto> tensors;
        for (const char* name : {"gain", "Gain", "gain-2", "../a/b:0", "", "模型", "a..b."}) {
            tensors.push_back(floatTensor(name, {256}, static_cast<std::uint32_t>(tensors.size())));
        }
        save(modelOf(tensors), {.location = "w.bin", .filePerTensor = true});
        QCOMPARE(
            keysIn(target_, "location"),
            "w-gain.bin w-Gain-2.bin w-gain-2-2.bin w-a_b_0.bin w-tensor.bin w-tensor-2.bin w-a_.b_.bin"s);
    }

    void takesAnyTargetName() {
        const onnx::ModelProto model =
            modelOf({floatTensor(std::string(400, 'n'), {256}, 1), floatTensor("b", {256}, 2)});
        for (const std::string& name :
             {std::string(250, 'x') + ".onnx", "#a..b\\c\n\xff.onnx"s, "模型"s}) {
            target_ = out_ / name;
            for (const bool perTensor : {false, true}) {
                save(model, {.filePerTensor = perTensor});
                QVERIFY(!contains(keysIn(target_, "location"), ".."));
            }
        }
    }

    void refusesOptionsThatNoRuntimeWouldAccept() {
        writeModel(matMulChain(1, 16), source_);
        writeFile(out_ / "file", "");
        fs::create_directory_symlink("../in", out_ / "link");
        const std::vector<std::pair<std::string, std::string>> locations{
            {"/d", "absolute"},
            {"../d", "“..”"},
            {"a\\d", "backslash"},
            {"#d", "reserves"},
            {"sub/", "names no file"},
            {"a\nb", "not text"},
            {std::string(256, 'x'), "too long"},
            {"link/d", "leads out"},
            {"file/d", "cannot be a folder"},
            {"m.onnx/d", "cannot be a folder"}};
        for (const auto& entry : locations)
            VERIFY_REFUSED(save({.location = entry.first}), BadOption, entry.second);
        VERIFY_REFUSED(save({.location = "M.onnx"}), TargetInUse, "the model itself");
        VERIFY_REFUSED(save({.alignment = 48}), BadOption, "power of two");
        VERIFY_REFUSED(save({.threads = 65}), BadOption, "too many");
        QCOMPARE(listing(out_), "file link"s);
    }

    void sharedAndOverlappingRangesStayShared() {
        writeFile(source_.parent_path() / "d", seededBytes(20'000, 1));
        save(modelOf({externalFloats("inner", 256, "d", 5512),
                      externalFloats("outer", 1024, "d", 5000),
                      externalFloats("same", 1024, "./d", 5000),
                      externalFloats("apart", 256, "d", 100)}),
             {});
        QCOMPARE(keysIn(target_, "offset"), "512 0 0 4096"s);
        QCOMPARE(fs::file_size(out_ / "m.onnx.data"), 5120U);
    }

    void storesIdenticalTensorsOnceWhenAsked() {
        const TensorProto typed = typedTensor("typed", TensorProto::INT64, 1024, 1);
        TensorProto raw = bareTensor("raw", TensorProto::UINT8, {8192});
        raw.set_raw_data(rawBytesOf(typed));
        TensorProto almost = raw;
        almost.mutable_raw_data()->back() ^= 1;
        save(modelOf({bytesTensor("odd", 1025, 1), raw, almost, typed}), {});
        QCOMPARE(keysIn(target_, "offset"), "0 1025 9217 17416"s);
        // The shared bytes are aligned for the wider of the two types.
        save({.deduplicate = true});
        QCOMPARE(keysIn(target_, "offset"), "0 1032 9224 1032"s);
    }

    void dropsKeysThatDescribeTheOldFile() {
        writeFile(source_.parent_path() / "d", seededBytes(1024, 1));
        TensorProto tensor = externalFloats("w", 256, "d");
        addExternalKey(tensor, "checksum", "abc");
        tensor.set_raw_data("shadowed");
        const std::string notes = notesOf(save(modelOf({tensor}), {}));
        VERIFY_CONTAINS(notes, "“checksum”");
        VERIFY_CONTAINS(notes, "inline copy dropped");
        QCOMPARE(keysIn(target_, "checksum"), ""s);
    }

    void mergesTensorsThatShouldNeverHaveBeenExternal() {
        writeFile(source_.parent_path() / "d", seededBytes(1024, 1));
        TensorProto text = externalFloats("text", 4, "d");
        text.set_data_type(TensorProto::STRING);
        TensorProto tooLong = externalFloats("too long", 256, "d");
        tooLong.set_dims(0, 3);
        save(modelOf({text, tooLong, externalFloats("empty", 0, "d")}),
             {.layout = SaveLayout::SingleFile});
        QCOMPARE(listing(out_), "m.onnx"s);
    }

    void keepsDataFilesUntouched() {
        source_ = writeSplitModel(matMulChain(2, 16), out_ / "sub/source.onnx", "d");
        const FileVersion before = statusOf(out_ / "sub/d").value_or(FileStatus()).version;
        QCOMPARE(save({.layout = SaveLayout::KeepDataFiles}).files.size(), 1U);
        QCOMPARE(keysIn(target_, "location"), "sub/d sub/d"s);

        target_ = out_ / "sub/beside.onnx";
        save({.layout = SaveLayout::KeepDataFiles});
        QCOMPARE(readFile(target_), readFile(source_));
        QVERIFY(statusOf(out_ / "sub/d").value_or(FileStatus()).version == before);

        fs::create_directory(out_ / "other");
        target_ = out_ / "other/m.onnx";
        VERIFY_REFUSED(save({.layout = SaveLayout::KeepDataFiles}), BadOption,
                       "outside the new model's folder");
    }

    void keepingDataNeedsNoneOfIt() {
        const Path source =
            writeModel(modelOf({externalFloats("w", 256, "absent")}), out_ / "source.onnx");
        VERIFY_CONTAINS(notesOf(resave(source, target_, {.layout = SaveLayout::KeepDataFiles})),
                        "Tensors whose data still cannot be read");
        QCOMPARE(readFile(target_), readFile(source));
    }

    void keepingDataRescuesWhatLiesInTheModelsOwnFile() {
        const std::string weights = seededBytes(16, 1);
        writeFile(target_, varintField(1, 10) + bytesField(99, weights) +
                               modelOf({externalFloats("w", 4, "m.onnx", 5)}).SerializeAsString());
        QCOMPARE(readTensor(*loadModel(target_), 0), weights);
        resave(target_, target_, {.layout = SaveLayout::KeepDataFiles, .overwrite = true});
        QCOMPARE(readTensor(*loadModel(target_), 0), weights);
    }

    void bytesDependOnNeitherThreadsNorFlushing() {
        // Several chunks, whose edges fall inside varints, and an end that is no whole block.
        save(modelOf({bytesTensor("a", 4 * kMiB - 70'001, 1),
                      typedTensor("b", TensorProto::INT64, 100'001, 2),
                      bytesTensor("c", kMiB + 1, 3)}),
             {.alignment = 0, .threads = 1});
        const FolderContent expected = contentOf(out_);
        for (const unsigned threads : {3, 64}) {
            resave(source_, target_,
                   {.alignment = 0, .threads = threads, .flush = threads == 64, .overwrite = true});
            QVERIFY(contentOf(out_) == expected);
        }
    }

    void progressRisesToItsTotalInEachPhase() {
        const TensorProto twin = bytesTensor("twin", 2 * kMiB, 1);
        writeModel(modelOf({twin, twin, bytesTensor("other", 3 * kMiB, 2)}), source_);
        std::vector<Progress> reports;
        const SaveSummary summary =
            resave(source_, target_, {.deduplicate = true, .verify = true},
                   {.onProgress = [&](const Progress& now) { reports.push_back(now); }});
        QVERIFY(std::ranges::is_sorted(reports, {}, [](const Progress& report) {
            return std::pair(report.phase, report.done);
        }));
        std::map<Phase, Progress> last;
        for (const Progress& report : reports) last[report.phase] = report;
        QCOMPARE(last.size(), 4U);
        for (const auto& [phase, report] : last) QCOMPARE(report.done, report.total);
        QCOMPARE(last[Phase::Write].total, summary.totalBytes());
    }

    void suggestsAnUnusedName() {
        QCOMPARE(suggestTarget(out_ / "m-split.onnx", SaveLayout::SingleFile),
                 out_ / "m-merged.onnx");
        writeFile(out_ / "m-split.onnx.data", "");
        QCOMPARE(suggestTarget(target_, SaveLayout::ExternalData, {out_ / "m-split-2.onnx"}),
                 out_ / "m-split-3.onnx");
    }

private:
    /// Every save must verify, and keep the model's meaning.
    SaveSummary save(SaveOptions options) {
        options.flush = false;
        options.verify = options.overwrite = true;
        SaveSummary summary = resave(source_, target_, options);
        [&] { QCOMPARE(meaningOf(target_), meaningOf(source_)); }();
        return summary;
    }

    SaveSummary save(const onnx::ModelProto& model, const SaveOptions& options) {
        writeModel(model, source_);
        return save(options);
    }

    std::unique_ptr<TempFolder> folder_;
    Path source_;
    Path out_;
    Path target_;
};

REGISTER_SUITE(SaveLayoutTest)
#include "save_layout_test.moc"
