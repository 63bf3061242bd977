
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

class TensorTest : public QObject {
    Q_OBJECT

private slots:
    void findsTensorsInEveryPlace() {
        onnx::ModelProto proto = tensorsEverywhere();
        const ModelPtr model = load(proto);
        const std::vector<TensorProto*> expected = tensorsIn(proto);
        QCOMPARE(model->tensors.size(), expected.size());
        std::vector<std::string> found;
        for (int i = 0; i < std::ssize(expected); ++i) {
            const Tensor& tensor = model->tensors[i];
            QCOMPARE(tensor.payload.storage, Storage::ModelFile);
            QCOMPARE(readTensor(*model, i), expected[i]->raw_data());
            found.push_back(cat(model->scopes[tensor.scope].label, ": ", roleName(tensor.role), " ",
                                tensor.label()));
        }
        const std::vector<std::string> places{
            "main: constant constant",
            "main: attribute holder",
            "main/holder.g: initializer subgraph",
            "main: attribute holder",
            "main/holder.gs: initializer graph list",
            "main: sparse values holder#values",
            "main: sparse indices holder#indices",
            "main: sparse values holder#values",
            "main: sparse indices holder#indices",
            "main: initializer initializer",
            "main: sparse values sparse#values",
            "main: sparse indices sparse#indices",
            "training initialization: initializer initialization",
            "training algorithm: initializer algorithm",
            "function F: constant function constant",
            "function F/.body: initializer function subgraph",
            "function F: function default default",
        };
        QCOMPARE(found, places);
    }

    void readsEveryTypeFromEveryField() {
        for (int type = TensorProto::FLOAT; type <= TensorProto::INT2; ++type) {
            if (type == TensorProto::STRING) continue;
            const TensorProto typed = typedTensor("typed", type, 50, type);
            TensorProto raw = bareTensor("raw", type, {typed.dims(0)});
            raw.set_raw_data(rawBytesOf(typed));
            for (const Storage storage : {Storage::Memory, Storage::ModelFile}) {
                const ModelPtr model = load(modelOf({typed, raw}), storage);
                for (const int i : {0, 1}) {
                    const std::string name = model->tensors[i].type.name();
                    QCOMPARE(model->tensors[i].payload.storage, storage);
                    QVERIFY2(model->tensors[i].fault == TensorFault::None, name.c_str());
                    QCOMPARE(name + readTensor(*model, i), name + raw.raw_data());
                }
            }
        }
    }

    void readsAnyRangeOfALargeVarintField() {
        std::mt19937 random(1);
        // The second count ends exactly on a block of the reader's index.
        for (const auto& [type, entries] :
             {std::pair(TensorProto::INT64, 200'001), std::pair(TensorProto::INT16, 131'072)}) {
            const TensorProto tensor = typedTensor("t", type, entries, 1);
            const std::string expected = rawBytesOf(tensor);
            for (const Storage storage : {Storage::Memory, Storage::ModelFile}) {
                const ModelPtr model = load(modelOf({tensor}), storage);
                QCOMPARE(readTensor(*model, 0), expected);
                TensorReader reader(*model);
                for (int round = 0; round < 12; ++round) {
                    const std::size_t offset =
                        round == 0 ? expected.size() - 1 : random() % expected.size();
                    std::string part(
                        std::min<std::size_t>(1 + random() % 200'000, expected.size() - offset),
                        '?');
                    reader.read(0, offset, part);
                    QCOMPARE(part, expected.substr(offset, part.size()));
                }
            }
        }
    }

    void varintsThatDoNotFitAreNeverCutToSize() {
        TensorProto tooWide = typedTensor("wide", TensorProto::INT8, 50, 1);
        tooWide.set_int32_data(20, 256);
        TensorProto tooFew = typedTensor("few", TensorProto::INT64, 50, 1);
        tooFew.set_dims(0, 51);
        for (const TensorProto& tensor : {tooWide, tooFew}) {
            const ModelPtr onDisk = load(modelOf({tensor}), Storage::ModelFile);
            VERIFY_REFUSED(readTensor(*onDisk, 0), Damaged, "do not fit its type and shape");
            QCOMPARE(load(modelOf({tensor}), Storage::Memory)->tensors[0].fault,
                     TensorFault::Inconsistent);
        }
    }

    void marksDataThatDoesNotMatchTheShape() {
        TensorProto shortRaw = floatTensor("short", {4}, 1);
        shortRaw.set_dims(0, 5);
        TensorProto negative = floatTensor("negative", {4}, 1);
        negative.set_dims(0, -4);
        TensorProto wrongField = bareTensor("wrong field", TensorProto::FLOAT, {1});
        wrongField.add_int32_data(1);
        TensorProto notEmpty = bareTensor("not empty", TensorProto::INT64, {0});
        notEmpty.add_int64_data(1);
        const ModelPtr model = load(modelOf({shortRaw, negative, wrongField, notEmpty,
                                             bareTensor("no data", TensorProto::FLOAT, {1}),
                                             bareTensor("no text", TensorProto::STRING, {1})}));
        for (const Tensor& tensor : model->tensors) {
            QVERIFY2(tensor.fault == TensorFault::Inconsistent, tensor.label().c_str());
        }
    }

    void acceptsScalarsEmptyTensorsStringsAndNewerTypes() {
        TensorProto text = bareTensor("text", TensorProto::STRING, {2});
        text.add_string_data("abc");
        text.add_string_data("\xff");
        TensorProto newer = bareTensor("newer", 99, {3});
        newer.set_raw_data("12345");
        TensorProto sixBits = bareTensor("six bits", 27, {5});
        sixBits.set_raw_data("1234");
        const ModelPtr model =
            load(modelOf({floatTensor("scalar", {}, 1),
                          bareTensor("empty", TensorProto::FLOAT, {3, 0}), text, newer, sixBits}));
        std::vector<std::string> found;
        for (const Tensor& tensor : model->tensors) {
            QVERIFY2(tensor.fault == TensorFault::None, tensor.label().c_str());
            found.push_back(
                cat(tensor.type.name(), " ", formatDims(tensor.dims), " ", tensor.bytes));
        }
        QCOMPARE(join(found, ", "),
                 "float32 scalar 4, float32 3×0 0, string 2 4, type 99 3 5, float6e2m3 5 4"s);
    }

    void refusesToReadFromAChangedFile() {
        const ModelPtr model = load(matMulChain(1, 16));
        QVERIFY(model->changedFile() == nullptr);
        writeModel(matMulChain(2, 16, 2), model->path);
        QVERIFY(model->changedFile() != nullptr);
        VERIFY_REFUSED(readTensor(*model, 0), SourceChanged, "Reload");
    }

    void loadReportsProgressAndCanBeCancelled() {
        const Path path = writeModel(matMulChain(5, 16), folder_ / "model.onnx");
        Progress last;
        loadModel(path, {}, {.onProgress = [&](const Progress& progress) { last = progress; }});
        QVERIFY(last.total > 0);
        QCOMPARE(last.done, last.total);

        std::stop_source stop;
        const Job job{stop.get_token(), [&](const Progress&) { stop.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, loadModel(path, {}, job));
    }

private:
    ModelPtr load(const onnx::ModelProto& proto, Storage storage = Storage::ModelFile) {
        return loadModel(writeModel(proto, folder_ / "model.onnx"),
                         {.onDiskFromBytes = storage == Storage::Memory ? kGiB : 32});
    }

    TempFolder folder_;
};

REGISTER_SUITE(TensorTest)
#include "tensor_test.moc"
