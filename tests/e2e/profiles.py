"""Writes CSV files as Ascend's profiler does, for the tests, the fuzzer and the benchmarks."""

import csv
import io

TENSOR_COLUMNS = [f"{side} {what}" for side in ("Input", "Output")
                  for what in ("Shapes", "Data Types", "Formats")]
COUNTERS = [f"{unit}_{pipe}_{what}" for unit in ("aic", "aiv")
            for pipe in ("scalar", "mte1", "mte2", "mte3", "mac", "vec")
            for what in ("time(us)", "ratio")]
COLUMNS = ["Step Id", "Model ID", "Task ID", "Stream ID", "Name", "Type", "OP State",
           "Accelerator Core", "Start Time(us)", "Duration(us)", "Wait Time(us)", "Block Dim",
           "Mix Block Dim", "HF32 Eligible", *TENSOR_COLUMNS, "Context ID", *COUNTERS]


def dtype_cell(name):
    if name.startswith(("float16", "double", "bool")) or name[-1] in "862" and "int" in name:
        return name.upper()
    return {"float32": "FLOAT", "bfloat16": "DT_BF16"}.get(name, f"DT_{name.upper()}")


def tensor_cells(tensors):
    """The profiler ends a shape at its first dim of 0."""
    if not tensors:
        return ["N/A"] * 3
    tensors = [each or {"shape": [], "dtype": "undefined", "format": "NULL"} for each in tensors]
    shapes = [each["shape"][:[*each["shape"], 0].index(0)] for each in tensors]
    return ['"' + ";".join(",".join(map(str, shape)) for shape in shapes) + '"',
            ";".join(dtype_cell(each["dtype"]) for each in tensors),
            ";".join(each.get("format", "ND") for each in tensors)]


def row(kind, inputs, outputs, block_dim=40, time=10.5, core="AI_VECTOR_CORE", hf32="NO"):
    cells = [1, 4294967295, 77, 2, f"aclnn{kind}_{kind}", kind, "dynamic", core,
             "1764246877073569.640\t", time, 0.25, block_dim, 0, hf32,
             *tensor_cells(inputs), *tensor_cells(outputs), "N/A", *[12.345, 0.25] * 12]
    return dict(zip(COLUMNS, cells))


def as_csv(rows, columns=COLUMNS, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore",
                            **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def row_of(request, answer, marks_absent=True):
    """The row of a launch of this request. None for one with a list of tensors."""
    inputs = [each[0] if isinstance(each, list) and len(each) == 1 else each or None
              for each in request["inputs"]]
    if any(isinstance(each, list) for each in inputs):
        return None
    attrs = request.get("attrs")
    hf32 = "YES" if isinstance(attrs, dict) and attrs.get("opImplMode") == 64 else "NO"
    listed = [each for each in inputs if each or marks_absent]
    kind = request["op"].removesuffix("Vllm")
    return row(kind, listed, answer["outputs"], answer["block_dim"], hf32=hf32)
