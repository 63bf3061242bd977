#include "ui/settings/settings.h"

#include <array>

#include <QCryptographicHash>
#include <QMetaProperty>
#include <QSettings>
#include <QWidget>

#include "core/base/limits.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "ui/settings/graph_settings.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui::settings {
namespace {

constexpr int kVersion = 1;
constexpr int kMaxRecentFiles = 8;

QStringList themeNames() {
    return {"system", "light", "dark"};
}

void store(const QString& key, const QVariant& value) {
    QSettings stored;
    if (!stored.contains("version")) stored.setValue("version", kVersion);
    stored.setValue(key, value);
}

/// Whether groups and every node are drawn is not kept: a large graph would open slowly and
/// unreadable.
std::array<std::pair<const char*, bool*>, 5> switchesOf(GraphSettings& graph) {
    return {{{"graphHorizontal", &graph.display.horizontal},
             {"graphWeights", &graph.display.weights},
             {"graphAttributes", &graph.display.attributes},
             {"graphNames", &graph.display.names},
             {"graphDimsShapes", &graph.dimsShapes}}};
}

constexpr std::array<std::pair<const char*, Measure>, 3> kMeasures{{
    {"graphByWeight", Measure::Weights},
    {"graphByActivations", Measure::Activations},
    {"graphByMultiplyAdds", Measure::MultiplyAdds},
}};

QString groupOfModel(const Path& model) {
    return "models/" +
           QCryptographicHash::hash(QByteArray::fromStdString(toUtf8(absolutePath(model))),
                                    QCryptographicHash::Sha1)
               .toHex()
               .left(16);
}

void storeForModel(const Path& model, const char* key, const QVariant& value) {
    constexpr int kMaxModels = 100;
    const QString group = groupOfModel(model);
    QStringList groups = QSettings().value("modelOrder").toStringList();
    groups.removeAll(group);
    groups.prepend(group);
    while (groups.size() > kMaxModels) {
        if (const QString oldest = groups.takeLast(); oldest.startsWith("models/"))
            QSettings().remove(oldest);
    }
    store("modelOrder", groups);
    store(group + '/' + key, value);
}

QStringList recentNames() {
    return QSettings().value("recentFiles").toStringList().mid(0, kMaxRecentFiles);
}

}  // namespace

std::vector<Path> recentFiles() {
    std::vector<Path> paths;
    for (const QString& name : recentNames()) paths.push_back(toPath(name));
    return paths;
}

void addRecentFile(const Path& path) {
    QStringList names = recentNames();
    names.removeAll(pathText(path));
    names.prepend(pathText(path));
    store("recentFiles", names.mid(0, kMaxRecentFiles));
}

void clearRecentFiles() {
    store("recentFiles", QStringList());
}

std::optional<SaveOptions> saveDefaults() {
    const QSettings stored;
    const QString layout = stored.value("saveLayout").toString();
    if (layout.isEmpty()) return std::nullopt;
    return SaveOptions{
        .layout = layout == "single" ? SaveLayout::SingleFile : SaveLayout::ExternalData,
        .maxFileSize = layout == "shards" || layout == "safetensors"
                           ? stored.value("saveShardBytes").toULongLong()
                           : 0,
        .filePerTensor = layout == "perTensor",
        .threads = std::min(stored.value("saveThreads").toUInt(), limits::kThreads),
        .safetensors = layout == "safetensors"};
}

void setSaveDefaults(const std::optional<SaveOptions>& options) {
    if (!options) return store("saveLayout", "");
    const char* layout = options->maxFileSize > 0 ? "shards" : "external";
    if (options->filePerTensor) layout = "perTensor";
    if (options->safetensors) layout = "safetensors";
    if (options->layout == SaveLayout::SingleFile) layout = "single";
    store("saveLayout", layout);
    store("saveShardBytes", qulonglong{options->maxFileSize});
    store("saveThreads", options->threads);
}

void restoreFields(const QString& group, const Fields& fields) {
    const QSettings stored;
    for (const auto& [key, field] : fields) {
        const QVariant value = stored.value(group + '/' + key);
        if (value.isValid()) field->metaObject()->userProperty().write(field, value);
    }
}

void keepFields(const QString& group, const Fields& fields) {
    for (const auto& [key, field] : fields)
        store(group + '/' + key, field->metaObject()->userProperty().read(field));
}

QByteArray windowGeometry() {
    return QSettings().value("windowPlace").toByteArray();
}

void setWindowGeometry(const QByteArray& geometry) {
    store("windowPlace", geometry);
}

int paneShare(const QString& splitter, int defaultPercent) {
    const int percent = QSettings().value("panes/" + splitter).toInt();
    return percent > 0 && percent < 100 ? percent : defaultPercent;
}

void setPaneShare(const QString& splitter, int percent) {
    store("panes/" + splitter, percent);
}

Path python() {
    return toPath(QSettings().value("python").toString());
}

Path importPython() {
    const Path program = toPath(QSettings().value("importPython").toString());
    return !program.has_parent_path() || statusOf(program) ? program : Path();
}

void setImportPython(const Path& program) {
    store("importPython", pathText(program));
}

void setPython(const Path& program) {
    store("python", pathText(program));
}

GraphSettings graphSettings() {
    const QSettings stored;
    GraphSettings graph;
    for (const auto& [key, isOn] : switchesOf(graph)) *isOn = stored.value(key, *isOn).toBool();
    for (const auto& [key, measure] : kMeasures) {
        if (stored.value(key).toBool()) graph.measure = measure;
    }
    return graph;
}

void setGraphSettings(const GraphSettings& chosen) {
    GraphSettings graph = chosen;
    for (const auto& [key, isOn] : switchesOf(graph)) store(key, *isOn);
    for (const auto& [key, measure] : kMeasures) store(key, graph.measure == measure);
}

std::optional<TensorRtVersion> tensorRt() {
    try {
        return TensorRtVersion::parse(QSettings().value("tensorRt").toString().toStdString());
    } catch (const Error&) {
        return std::nullopt;
    }
}

void setTensorRt(std::optional<TensorRtVersion> version) {
    store("tensorRt", version ? toQt(version->text()) : "");
}

InputChoices inputsOf(const Path& model) {
    return InputChoices::parse(
        QSettings().value(groupOfModel(model) + "/inputs").toByteArray().toStdString());
}

void setInputsOf(const Path& model, const InputChoices& choices) {
    storeForModel(model, "inputs", QByteArray::fromStdString(choices.serialized()));
}

Path labelsOf(const Path& model) {
    return toPath(QSettings().value(groupOfModel(model) + "/labels").toString());
}

void setLabelsOf(const Path& model, const Path& labels) {
    storeForModel(model, "labels", pathText(labels));
}

RuntimeOptions runtime() {
    const QSettings stored;
    RuntimeOptions options{
        .library = toPath(stored.value("runtime/library").toString()),
        .provider = stored.value("runtime/provider").toString().toStdString(),
        .customOperators = toPath(stored.value("runtime/customOperators").toString()),
        .bytesAllowed = stored.value("runtime/bytes").toULongLong()};
    if (const double seconds = stored.value("runtime/seconds").toDouble(); seconds > 0)
        options.secondsAllowed = seconds;
    return options;
}

void setRuntime(const RuntimeOptions& options) {
    store("runtime/library", pathText(options.library));
    store("runtime/provider", toQt(options.provider));
    store("runtime/customOperators", pathText(options.customOperators));
    store("runtime/seconds", options.secondsAllowed);
    store("runtime/bytes", static_cast<qulonglong>(options.bytesAllowed));
}

ThemeChoice themeChoice() {
    const qsizetype index = themeNames().indexOf(QSettings().value("theme").toString());
    return index < 0 ? ThemeChoice::System : static_cast<ThemeChoice>(index);
}

void setThemeChoice(ThemeChoice choice) {
    store("theme", themeNames()[static_cast<int>(choice)]);
}

}  // namespace onnxscope::ui::settings
