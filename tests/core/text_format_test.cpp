
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

const std::map<ModelFormat, std::string>& samples() {
    static const std::map<ModelFormat, std::string> kSamples{
        {ModelFormat::TextProto,
         "ir_version: 10\ngraph {\n name: \"größe\"\n"
         " initializer { name: \"w\" dims: 2 data_type: 7 int64_data: [3, -4] }\n}\n"},
        {ModelFormat::ProtoJson,
         "{\"irVersion\": \"10\",\n\"graph\": {\"name\": \"größe\", \"initializer\": [\n"
         "{\"name\": \"w\", \"dims\": [\"2\"], \"data_type\": 7, \"int64_data\": [\"3\", "
         "\"-4\"]}]}}\n"},
        {ModelFormat::OnnxText,
         "<\nir_version: 10,\nopset_import: [\"\" : 21]\n>\n\"größe\" () => (int64[2] y)\n"
         "<int64[2] w = {3, -4}>\n{\ny = Identity (w)\n}\n"},
    };
    return kSamples;
}

std::string withCrLf(const std::string& text) {
    return QString::fromStdString(text).replace("\n", "\r\n").toStdString();
}

std::string asUtf16(const std::string& text) {
    const std::u16string units = QString::fromStdString(text).toStdU16String();
    return "\xFF\xFE" + std::string(reinterpret_cast<const char*>(units.data()), 2 * units.size());
}

}  // namespace

class TextFormatTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryFormHoweverAnEditorSavedIt() {
        for (const auto& [format, text] : samples()) {
            const std::string extension =
                QString::fromUtf8(formatName(format)).toUpper().toStdString();
            for (const std::string& name :
                 {cat("m.", formatName(format)), "M." + extension, "misnamed.onnx"s}) {
                for (const std::string& bytes :
                     {text, "\xEF\xBB\xBF" + text, withCrLf(text), asUtf16(withCrLf(text))}) {
                    const ModelPtr model = loadModel(writeFile(folder_ / name, bytes));
                    QCOMPARE(model->format, format);
                    QCOMPARE(model->proto->graph().name(), "größe"s);
                    QCOMPARE(readTensor(*model, 0), int64Tensor("w", {3, -4}).raw_data());
                }
            }
        }
    }

    void readsABinaryModelUnderATextName() {
        QCOMPARE(loadModel(writeModel(emptyModel(), folder_ / "binary.json"))->format,
                 ModelFormat::Binary);
    }

    void saysWhereTheTextIsWrong() {
        VERIFY_REFUSED(load("m.textproto", "ir_version: 10\ngraph { nome: 1 }"), Damaged, "line 2");
        VERIFY_REFUSED(load("m.json", R"({"graph": {"nome": 1}})"), Damaged, "nome");
        VERIFY_REFUSED(load("config.json", R"({"hidden_size": 768})"), NotAModel, "configuration");
        VERIFY_REFUSED(load("m.onnxtxt", samples().at(ModelFormat::OnnxText) + "}"), Damaged,
                       "in onnxtxt form");
        VERIFY_REFUSED(load("m.onnxtxt", "<ir_version: 99999999999999999999999> g () => () {}"),
                       Damaged, "in onnxtxt form");
    }

    void refusesBottomlessNesting() {
        const auto repeated = [](const char* part) {
            return QByteArray(part).repeated(20'000).toStdString();
        };
        VERIFY_REFUSED(load("m.textproto", "graph {" + repeated("node { attribute { g {")), Damaged,
                       "deep");
        VERIFY_REFUSED(
            load("m.json", "{\"graph\":" + repeated("{\"node\":[{\"attribute\":[{\"g\":")), Damaged,
            "in json form");
        VERIFY_REFUSED(load("m.onnxtxt", "<ir_version: 10> g (" + repeated("seq(")), Damaged,
                       "nested");
    }

    void writesTextThatReadsBackExactly() {
        for (const char* name : {"out.textproto", "out.JSON"}) {
            for (const SaveLayout layout : {SaveLayout::SingleFile, SaveLayout::ExternalData}) {
                const TempFolder folder;
                const Path source = writeModel(tensorsEverywhere(), folder / "source.onnx");
                const SaveOptions options{.layout = layout,
                                          .threshold = 0,
                                          .flush = false,
                                          .verify = true,
                                          .overwrite = true};
                resave(source, folder / name, options);
                resave(folder / name, folder / name, options);
                VERIFY_CONTAINS(readFile(folder / name), "ir_version");
                resave(folder / name, folder / "back.onnx",
                       {.layout = SaveLayout::SingleFile, .flush = false});
                QCOMPARE(readFile(folder / "back.onnx"), readFile(source));
            }
        }
    }

    void refusesTextThatWouldLoseSomething() {
        const TempFolder folder;
        const auto save = [&](const std::string& bytes, const char* name) {
            resave(writeFile(folder / "source.onnx", bytes), folder / name, {.flush = false});
        };
        const std::string plain = emptyModel().SerializeAsString();
        const std::string oddNan =
            modelWithTensor(varintField(2, 1) + bytesField(4, "\x01\x02\xc3\x7f"));
        VERIFY_REFUSED(save(plain + varintField(99, 1), "out.textproto"), BadOption, "would lose");
        VERIFY_REFUSED(save(plain + varintField(99, 1), "out.json"), BadOption, "would lose");
        VERIFY_REFUSED(save(plain + bytesField(6, "\xff"), "out.json"), BadOption, "would lose");
        VERIFY_REFUSED(save(oddNan, "out.textproto"), BadOption, "would lose");
        VERIFY_REFUSED(save(plain, "out.onnxtxt"), BadOption, "rounds numbers");
        QCOMPARE(listing(folder.path()), "source.onnx"s);
    }

private:
    void load(const char* name, const std::string& text) {
        loadModel(writeFile(folder_ / name, text));
    }

    TempFolder folder_;
};

REGISTER_SUITE(TextFormatTest)
#include "text_format_test.moc"
