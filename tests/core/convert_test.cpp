// The passes from within, where the sanitizers see them. tests/interop compares their outputs.

#include "core/passes/convert.h"

#include "core/model/narrowing.h"
#include "core/passes/change.h"
#include "core/passes/pass_context.h"
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

constexpr const char* kNested =
    R"(g (float[1,2,2] x, bool flag) => (float[1,4] y) <int64[2] s = {1, 4}, bool yes = {1}> {
    copy = Identity(x) flat = Reshape(copy, s) f = local.F(flat)
    a = If(yes) <then_branch = t () => (float[1,4] p) { p = Tanh(f) }, else_branch = e () => (float[1,4] q) { q = Erf(f) }>
    y = If(flag) <then_branch = t () => (float[1,4] r) { r = Softmax(a) }, else_branch = e () => (float[1,4] u) { u = Relu(a) }> }
    <domain: "local", opset_import: ["" : 18]> F (v) => (w) { i = Identity(v) w = Neg(i) })";

GraphPtr loadGraph(const onnx::ModelProto& proto, const TempFolder& folder) {
    return buildGraph(loadModel(writeModel(proto, folder / "m.onnx")));
}

/// Something for each conversion, and for some edits, to do on kNested.
Arguments argumentsForEveryPass() {
    Arguments arguments{
        {"bypass", {"copy"}},  {"add-output", {"f", "a"}},      {"drop-output", {"a"}},
        {"extract-to", {"y"}}, {"input-shape", {"x", "1,n,2"}}, {"dim", {"n=2"}},
        {"opset", {"21"}},     {"rename", {"x", "image"}},      {"set-metadata", {"k", "v"}}};
    for (const Pass& pass : allPasses()) {
        if (pass.parameters[0].kind == Parameter::Kind::Switch) arguments[pass.parameters[0].flag];
    }
    return arguments;
}

/// A pass that only a test has: it gives nodes other first inputs.
const Pass kBreaking{
    .activity = "Breaking", .run = [](PassContext& context, const Arguments& arguments) {
        GraphEditor editor(context.graph());
        const std::vector<Argument>& given = argumentsOf(arguments, "connect");
        for (std::size_t i = 0; i < given.size(); i += 2)
            editor.setInput(context.node(given[i]), 0, context.value(given[i + 1]));
        context.commit(editor);
    }};

}  // namespace

class ConvertTest : public QObject {
    Q_OBJECT

private slots:
    void anyRangeOfAComputedWeightReadsRight() {
        const TempFolder folder;
        const onnx::ModelProto proto = matMulChain(1, 300);
        const ModelPtr half =
            convertModel(buildGraph(loadModel(writeModel(proto, folder / "m.onnx"))),
                         pipelineOf({{"fp16", {}}}))
                .model();
        QCOMPARE(half->tensors.at(0).payload.storage, Storage::Computed);
        std::vector<float> values(90'000);
        proto.graph().initializer(0).raw_data().copy(reinterpret_cast<char*>(values.data()),
                                                     4 * values.size());
        std::string expected(2 * values.size(), '\0');
        narrowFloats({ElementType::kFloat16}, values, expected.data());
        std::mt19937 random(1);
        TensorReader reader(*half);
        for (int i = 0; i < 50; ++i) {
            const std::size_t offset = random() % expected.size();
            std::string part(random() % (expected.size() - offset + 1), '\0');
            reader.read(0, offset, part);
            QVERIFY(part == expected.substr(offset, part.size()));
        }
        writeModel(matMulChain(1, 301), folder / "m.onnx");
        VERIFY_REFUSED(saveModel(*half, folder / "out.onnx", {}), SourceChanged, "m.onnx");
    }

    void passesInAnyCombinationLeaveTheSourceAlone() {
        const TempFolder folder;
        const ModelPtr source = loadModel(writeModel(parsedModel(kNested), folder / "m.onnx"));
        const std::string before = source->proto->SerializeAsString();
        std::mt19937 random(2);
        const auto flip = [&random] { return random() % 2 == 0; };
        for (int i = 0; i < 12; ++i) {
            Arguments asked;
            for (const char* flag : {"inline-functions", "dynamic-batch", "simplify",
                                     "store-shapes", "strip-docs", "fp16"}) {
                if (flip()) asked[flag];
            }
            if (flip()) asked["opset"] = {"21"};
            if (flip()) asked["rename"] = {"x", "image"};
            const ModelPtr result = convertModel(buildGraph(source), pipelineOf(asked)).model();
            saveModel(*result, folder / "out.onnx",
                      {.flush = false, .verify = true, .overwrite = true});
            const Change change = describeChange(*source, *loadModel(folder / "out.onnx"));
            QCOMPARE(change.opset.after, asked.contains("opset") ? 21U : 18U);
            QCOMPARE(inputsOf(*result)[0].axes[0].symbol.empty(), !asked.contains("dynamic-batch"));
            QVERIFY(!asked.contains("simplify") || asked.contains("fp16") ||
                    change.nodes.after + 4 <= change.nodes.before);
        }
        QCOMPARE(source->proto->SerializeAsString(), before);
    }

    void aConversionCanBeCancelled() {
        const TempFolder folder;
        const GraphPtr source = loadGraph(parsedModel(kNested), folder);
        const Pipeline pipeline = pipelineOf(argumentsForEveryPass());
        std::vector<std::string> activities;
        convertModel(source, pipeline, {{}, [&](const Progress& progress) {
                                            activities.push_back(progress.activity);
                                        }});
        for (const Step& step : pipeline)
            QVERIFY2(std::ranges::count(activities, step.pass->activity) > 0, step.pass->activity);

        // In the midst of each kind of work, and nothing is begun afterwards.
        QVERIFY(std::ranges::count(activities, "Simplifying: applying rules") > 0);
        for (const std::string& last : std::set(activities.begin(), activities.end())) {
            std::stop_source stop;
            std::string reached;
            const Job job{stop.get_token(), [&](const Progress& progress) {
                              if ((reached = progress.activity) == last) stop.request_stop();
                          }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, convertModel(source, pipeline, job));
            QCOMPARE(reached, last);
        }
    }

    void anEditInfersShapesOnce() {
        const TempFolder folder;
        const GraphPtr source = loadGraph(matMulChain(3, 4), folder);
        const ShapesPtr known = inferShapes(source);
        for (const Arguments& edit : std::vector<Arguments>{{{"bypass", {NodeId{kMainGraph, 1}}}},
                                                            {{"add-output", {"h0"}}},
                                                            {{"extract-from", {"h0"}}},
                                                            {{"rename", {"x", "image"}}}}) {
            int inferences = 0;
            const Job job{{}, [&](const Progress& progress) {
                              inferences += progress.activity.ends_with("inferring shapes") &&
                                                    progress.done == 0
                                                ? 1
                                                : 0;
                          }};
            const Conversion result = convertModel(source, pipelineOf(edit), job, known);
            QCOMPARE(inferences, 1);
            QVERIFY(result.shapes->graph == result.graph);
        }
    }

    void theGuardComparesSeverityCountAndPlace() {
        const TempFolder folder;
        const auto connect = [&](const std::string& nodes, const std::vector<Argument>& pairs) {
            const std::string text = cat(
                R"(g (float[2] good, float[3] bad, bool flag) => (float[2] y, float[2] z, float[2] b) {)",
                nodes, R"(
                b = If(flag) <then_branch = t () => (float[2] p) { p = Add(bad, good) }, else_branch = e () => (float[2] q) { q = Add(good, good) }> })");
            convertModel(loadGraph(parsedModel(text), folder),
                         {{&kBreaking, {{"connect", pairs}}}});
        };
        const std::string sound = "y = Add(good, good) z = Add(good, good)";
        const std::string broken = "y = Add(bad, good) z = Add(good, good)";
        connect(broken, {"z", "good"});
        connect(broken, {"y", "good"});
        VERIFY_REFUSED(connect(sound, {"p", "good", "z", "bad"}), BadOption, "“z”");
        VERIFY_REFUSED(connect(sound, {"q", "bad"}), BadOption, "“q”");
        VERIFY_REFUSED(connect(broken, {"z", "bad"}), BadOption, "“z”");
        VERIFY_REFUSED(connect(broken, {"y", "good", "z", "bad"}), BadOption, "“z”");
    }

    void flagsAreUnique() {
        std::set<std::string> flags;
        for (const Pass& pass : allPasses()) {
            for (const Parameter& parameter : pass.parameters)
                // Steps share some options, which are no flags.
                QVERIFY2(flags.insert(parameter.flag).second ||
                             (parameter.isOption && *parameter.help == '\0'),
                         parameter.flag);
        }
        VERIFY_REFUSED(pipelineOf({{"simplyfy", {}}}), BadOption, "simplyfy");
    }

    void shapesAsPeopleTypeThem() {
        const auto read = [](const char* text) {
            Names sizes;
            for (const ModelInput::Axis& axis : parseShape(text))
                sizes.push_back(axis.symbol.empty() ? cat(axis.size) : axis.symbol);
            return join(sizes, " ");
        };
        QCOMPARE(read("1x3x224"), "1 3 224"s);
        QCOMPARE(read("batch×3"), "batch 3"s);
        QCOMPARE(read(" max_len, 3 "), "max_len 3"s);
        QCOMPARE(read("max_len,"), "max_len"s);
        QCOMPARE(read("scalar"), ""s);
        for (const char* text : {"", "1x", "-1x3", "1.5", "?,3", "[1,3]", "(1, 3)"})
            VERIFY_REFUSED(parseShape(text), BadOption, "1x3x224x224");
    }
};

REGISTER_SUITE(ConvertTest)
#include "convert_test.moc"
