<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.onnxscope.onnxscope</id>
  <name>onnxscope</name>
  <summary>See, split, check and convert ONNX models of any size</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Opens an ONNX model without loading its weights, and shows its graph, where its bytes are and
      what is inside each tensor.
    </p>
    <p>
      It moves weights into or out of external data files in the background, never leaves a model
      half written, and charts how long each way of saving takes.
    </p>
    <p>
      It imports from PyTorch and finds problems before deployment. It runs, profiles, edits,
      simplifies and quantizes models, and shows how two models differ.
    </p>
  </description>
  <launchable type="desktop-id">org.onnxscope.onnxscope.desktop</launchable>
  <provides>
    <binary>onnxscope</binary>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>application/x-torch-export</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
