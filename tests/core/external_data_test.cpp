#include <sys/resource.h>

#include "core/check/storage_findings.h"
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

/// A model with one tensor of 16 bytes.
Path writeModelUsing(const Path& path, const std::string& location) {
    return writeModel(modelOf({externalFloats("w", 4, location)}), path);
}

class OpenFileLimit {
public:
    explicit OpenFileLimit(rlim_t files) {
        ::getrlimit(RLIMIT_NOFILE, &old_);
        const rlimit low{files, old_.rlim_max};
        ::setrlimit(RLIMIT_NOFILE, &low);
    }
    OpenFileLimit(const OpenFileLimit&) = delete;
    OpenFileLimit& operator=(const OpenFileLimit&) = delete;
    ~OpenFileLimit() { ::setrlimit(RLIMIT_NOFILE, &old_); }

private:
    rlimit old_{};
};

}  // namespace

class ExternalDataTest : public QObject {
    Q_OBJECT

private slots:
    void takesAnAbsentOrZeroLengthFromTheShape() {
        const TempFolder folder;
        const std::string data = seededBytes(100, 1);
        writeFile(folder / "d", data);
        std::vector tensors(4, bareTensor("w", TensorProto::FLOAT, {4}));
        setExternal(tensors[0], "d");
        setExternal(tensors[1], "d", 3, 0);
        setExternal(tensors[2], "other", 0, 16);
        addExternalKey(tensors[2], "location", "d");
        addExternalKey(tensors[2], "offset", " +7 ");
        setExternal(tensors[3], "d", 90);
        tensors[3].set_data_type(99);  // Its size is unknown, so it runs to the end of the file.

        const ModelPtr model = loadModel(writeModel(modelOf(tensors), folder / "m.onnx"));
        QCOMPARE(model->dataFiles().size(), 1U);
        QCOMPARE(readTensor(*model, 0), data.substr(0, 16));
        QCOMPARE(readTensor(*model, 1), data.substr(3, 16));
        QCOMPARE(readTensor(*model, 2), data.substr(7, 16));
        QCOMPARE(readTensor(*model, 3), data.substr(90));
    }

    void marksNumbersAndLocationsThatMeanNothing() {
        const TempFolder folder;
        writeFile(folder / "d", weights_);
        std::vector<TensorProto> tensors;
        for (const char* offset : {"", "-1", "0x0", "18446744073709551615"}) {
            addExternalKey(tensors.emplace_back(externalFloats("w", 4, "d")), "offset", offset);
        }
        for (const std::string& location : {""s, "d\0x"s, "*/_ORT_MEM_ADDR_/*"s}) {
            tensors.push_back(externalFloats("w", 4, location));
        }
        const ModelPtr model = loadModel(writeModel(modelOf(tensors), folder / "m.onnx"));
        for (int i = 0; i < std::ssize(tensors); ++i) {
            VERIFY_REFUSED(readTensor(*model, i), Damaged, "is not valid");
        }
    }

    void findsEverySpellingOfALocation() {
        for (const auto& [location, file] :
             std::vector<std::pair<std::string, std::string>>{{"./d", "d"},
                                                              {"sub/d", "sub/d"},
                                                              {"sub\\d", "sub/d"},
                                                              {"odd\\name", "odd\\name"},
                                                              {"权重 größe.bin", "权重 größe.bin"},
                                                              {"\xff.bin", "\xff.bin"},
                                                              {"a..b", "a..b"},
                                                              {"../home/d", "d"}}) {
            const TempFolder folder;
            writeFile(folder / "home" / file, weights_);
            const ModelPtr model = loadModel(writeModelUsing(folder / "home/m.onnx", location));
            QVERIFY2(model->tensors[0].isReadable(), location.c_str());
            QCOMPARE(readTensor(*model, 0), weights_);
        }
    }

    void readsOutsideTheFolderOnlyWhenGranted() {
        const TempFolder folder;
        const Path data = writeFile(folder / "home2/d", weights_);
        fs::create_directory(folder / "home");
        fs::create_symlink(data, folder / "home/link");
        fs::create_symlink("../home2", folder / "home/linked");
        for (const std::string& location :
             {"../home2/d"s, "..\\home2\\d"s, data.native(), "link"s, "linked/d"s}) {
            const Path path = writeModelUsing(folder / "home/m.onnx", location);
            const ModelPtr model = loadModel(path);
            QCOMPARE(model->files[1].state, FileState::OutsideFolder);
            VERIFY_REFUSED(readTensor(*model, 0), DataUnavailable, "outside the model's folder");
            QCOMPARE(readTensor(*loadModel(path, {.dataFolders = {folder / "home2"}}), 0),
                     weights_);
        }
    }

    void doesNotTrustALinkThatCannotBeResolved() {
        const TempFolder folder;
        writeFile(folder / "outside", weights_);
        fs::create_directory(folder / "home");
        // Short links into ever deeper folders: the real path outgrows PATH_MAX.
        const std::string longName(250, 'x');
        Path shortWay;
        for (int level = 0; level < 18; ++level) {
            fs::create_directory(folder / "home" / shortWay / longName);
            fs::create_symlink(longName, folder / "home" / shortWay / "s");
            shortWay /= "s";
        }
        fs::create_symlink(folder / "outside", folder / "home" / shortWay / "d");
        const ModelPtr model = loadModel(writeModelUsing(folder / "home/m.onnx", shortWay / "d"));
        QCOMPARE(model->tensors[0].fault, TensorFault::FileUnavailable);
    }

    void readsAHuggingFaceCache() {
        const TempFolder folder;
        writeModelUsing(folder / "blobs/aaa", "m.onnx_data");
        writeFile(folder / "blobs/bbb", weights_);
        const Path snapshot = folder / "snapshots/main";
        fs::create_directories(snapshot);
        fs::create_symlink("../../blobs/aaa", snapshot / "m.onnx");
        fs::create_symlink("../../blobs/bbb", snapshot / "m.onnx_data");
        QCOMPARE(readTensor(*loadModel(snapshot / "m.onnx"), 0), weights_);

        // Only a model that is in the cache itself may read from it.
        const ModelPtr plain = loadModel(writeModelUsing(snapshot / "plain.onnx", "m.onnx_data"));
        QCOMPARE(plain->files[1].state, FileState::OutsideFolder);
    }

    void opensWithoutItsDataAndCanBePointedToIt() {
        const TempFolder folder;
        const Path path = writeModelUsing(folder / "home/m.onnx", "sub/d");
        const ModelPtr model = loadModel(path);
        QCOMPARE(model->tensors[0].fault, TensorFault::FileUnavailable);
        QCOMPARE(model->tensors[0].bytes, 16U);
        VERIFY_REFUSED(saveModel(*model, folder / "out.onnx", {}), DataUnavailable,
                       "“sub/d” is missing");
        QCOMPARE(listing(folder.path()), "home home/m.onnx"s);

        const Path moved = writeFile(folder / "away/d", weights_);
        QCOMPARE(readTensor(*loadModel(path, {.relocations = {{"sub/d", moved}}}), 0), weights_);
        QCOMPARE(readTensor(*loadModel(path, {.dataFolders = {folder / "away"}}), 0), weights_);
    }

    void marksOnlyTheTensorsPastTheEndOfAShortFile() {
        const TempFolder folder;
        const Path path = writeSplitModel(matMulChain(2, 16), folder / "m.onnx", "d");
        fs::resize_file(folder / "d", 2047);
        const ModelPtr model = loadModel(path);
        QCOMPARE(model->tensors[0].fault, TensorFault::None);
        QCOMPARE(model->tensors[1].fault, TensorFault::PastEndOfFile);
        VERIFY_REFUSED(saveModel(*model, folder / "out.onnx", {.layout = SaveLayout::SingleFile}),
                       DataUnavailable, "has 2,047 bytes and tensor “w1” ends at byte 2,048");
    }

    void suggestsARenamedDataFile() {
        const TempFolder folder;
        const Path path = writeModelUsing(folder / "m.onnx", "old.onnx.data");
        const auto suggestion = [&] {
            return findDataProblems(*loadModel(path))
                .at(0)
                .suggestion.value_or("")
                .filename()
                .string();
        };
        writeFile(folder / "notes.txt", weights_ + "unrelated");
        writeFile(folder / "m.onnx.data", "too short");
        QCOMPARE(suggestion(), ""s);
        writeFile(folder / "same-size", weights_);
        QCOMPARE(suggestion(), "same-size"s);
        writeFile(folder / "OLD.onnx_data", weights_);
        QCOMPARE(suggestion(), "OLD.onnx_data"s);
        writeModelUsing(folder / "other.onnx", "OLD.onnx_data");
        QCOMPARE(suggestion(), "same-size"s);
    }

    void doubtsALocatedFileThatDoesNotFit() {
        const TempFolder folder;
        const Path path = writeModelUsing(folder / "m.onnx", "d");
        const auto notesWith = [&](const Path& file) {
            return notesOf(previewSave(*loadModel(path, {.relocations = {{"d", file}}}),
                                       folder / "out.onnx", {.threshold = 0}));
        };
        QCOMPARE(notesWith(writeFile(folder / "right", weights_)), ""s);
        VERIFY_CONTAINS(notesWith(writeFile(folder / "long", weights_ + "xyz")),
                        "longer by 3 bytes");
        VERIFY_REFUSED(notesWith(writeModel(matMulChain(1, 16), folder / "other")), BadOption,
                       "“other” is a model");
    }

    void handlesThousandsOfFilesWithFewDescriptors() {
        const TempFolder folder;
        const Path source = writeModel(matMulChain(2000, 2), folder / "source.onnx");
        const OpenFileLimit limit(128);
        const SaveOptions perTensor{
            .threshold = 0, .filePerTensor = true, .threads = 16, .flush = false, .verify = true};
        QCOMPARE(resave(source, folder / "many.onnx", perTensor).files.size(), 2001U);
        resave(folder / "many.onnx", folder / "merged.onnx",
               {.layout = SaveLayout::SingleFile, .flush = false});
        QCOMPARE(readFile(folder / "merged.onnx"), readFile(source));
    }

    void rescuesASingleFilePast2GiB() {
        const TempFolder folder;
        constexpr std::uint64_t kSize = 5 * kGiB;
        const std::string fields =
            bareTensor("big", TensorProto::UINT8, {kSize}).SerializeAsString() +
            bytesHeader(9, kSize);
        const std::string big = bytesHeader(5, fields.size() + kSize) + fields;
        const TensorProto last = floatTensor("last", {1024}, 1);
        const std::string end = bytesField(5, last.SerializeAsString());
        const std::string start =
            varintField(1, 10) + bytesHeader(7, big.size() + kSize + end.size()) + big;
        File file = File::create(folder / "big.onnx");
        file.writeAt(0, start);
        file.writeAt(start.size() + kSize, end);
        file.close();

        const ModelPtr model = loadModel(file.path());
        QCOMPARE(model->tensorBytes(), kSize + 4096);
        QCOMPARE(readTensor(*model, 1), last.raw_data());
        VERIFY_REFUSED(saveModel(*model, folder / "out.onnx", {.layout = SaveLayout::SingleFile}),
                       TooLargeForOneFile, "Split the weights");
        QCOMPARE(std::distance(fs::directory_iterator(folder.path()), {}), 1);
        if (fs::space(folder.path()).available < 2 * kSize)
            QSKIP("A preview needs the free space.");
        QCOMPARE(previewSave(*model, folder / "out.onnx", {}).files.at(1).size, kSize + 4096);
    }

private:
    std::string weights_ = seededBytes(16, 1);
};

REGISTER_SUITE(ExternalDataTest)
#include "external_data_test.moc"
