"""Composes the lines of failed runs, and headers. No device printed any of them."""

import struct

TIME = "2026-01-05-08:00:01.250.003"
BASE = 0x7F0000001000
PAST_UB = "VEC instruction error: the ub address out of bounds."
DTYPES = {"float32": "FLOAT", "bfloat16": "BF16"}

PLAIN_HEADER = """/* A kernel's side. */
#ifndef SCAN_TILING_H
#define SCAN_TILING_H
#include <cstdint>
#define MAX_DIMS 2
namespace optiling { namespace detail { constexpr size_t STAGES = MAX_DIMS * (3 - 2); }
enum class Mode : uint8_t { FAST, EXACT };
using Length = std::uint16_t;
inline int Ceil(int a) { struct Local { char *p; }; return a; }
struct CompileInfo { std::string name = "}"; };
#pragma pack(push, 2)
typedef struct { Mode mode; uint32_t rows{0}; } Stage;  // 6 bytes
#pragma pack(pop)
class alignas(8) ScanTiling final {
public:
    ScanTiling() : last{false}, width(1) {}
    static constexpr int ONE = 1;
    bool last = true;
    Length width, dims[MAX_DIMS] = {1, 2};
    uint32_t Rows() const { return stages[0].rows; }
#if 0
    uint64_t old;
#endif
    Stage stages[detail::STAGES];
    double scale;
    int8_t grid[ONE][2];
};
}
#endif
"""
PLAIN_DATA = struct.pack("<?xH2HBxIBxI4xd2b6x", True, 7, 8, 9, 1, 70000, 0, 5, 0.5, -1, 2)
PLAIN_FIELDS = {"last": 1, "width": 7, "dims": [8, 9], "scale": 0.5, "grid": [-1, 2],
                "stages": [{"mode": 1, "rows": 70000}, {"mode": 0, "rows": 5}]}

MACRO_HEADER = """#include "register/tilingdata_base.h"
namespace optiling {
const uint32_t CORES = 3U;
BEGIN_TILING_DATA_DEF(Split)
  TILING_DATA_FIELD_DEF(uint16_t, parts);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SplitOp, Split)

BEGIN_TILING_DATA_DEF(FusedTiling)
  TILING_DATA_FIELD_DEF(uint8_t, flag);  // before a gap
  TILING_DATA_FIELD_DEF_STRUCT(Split, split);
  TILING_DATA_FIELD_DEF_ARR(int32_t, CORES, starts)
  TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
  TILING_DATA_FIELD_DEF(float, epsilon);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Fused, FusedTiling)
}
"""


def plog(text, pid=71, level="ERROR"):
    return f"[{level}] RUNTIME({pid},python3):{TIME} [task.cc:1]{pid} Print:{text}\n"


def core_lines(serial=1, pid=71):
    return plog(f"The error from device(chipId:0, dieId:0), serial number is {serial}, there is an "
                f"aivec error, core id is 4, para base: {BASE:#x}.", pid) + plog(
        f"The extend info: errcode:(0x10, 0, 0) errorStr: {PAST_UB} fixp_error0 info: 0, blk:6, "
        "sublk:1, subErrType:4.", pid)


def kernel_line(op, key=0, task=9, pid=71):
    return plog(f"Aicore kernel execute failed, device_id=1, stream_id=2, report_stream_id=5, "
                f"task_id={task}, fault kernel_name={op}_{'ab' * 16}_high_performance_{key},", pid)


def argument_lines(data, host=()):
    """Of a launch with two tensors, of which the second may be passed by value."""
    words = list(struct.unpack(f"<{(len(data) + 7) // 8}Q", data + bytes(-len(data) % 8)))
    second = BASE + 8 * (5 + len(words)) if host else 0x2000
    block = [0x1000, second, 0x3000, BASE + 8 * 5, 0x4000, *words, *host]
    return "".join(
        plog(f"[AIC_INFO] args({at} to {at + 19}) after execute:"
             + "".join(f"{word:#x}, " if word else "0, " for word in block[at:at + 20]))
        for at in range(0, len(block), 20))


def debug_file(answer, host=()):
    key = answer["tiling_key"]
    return (core_lines() + argument_lines(bytes.fromhex(answer["tiling_data"]), host)
            + plog(f"tilingKey = {key}, print 1 Times, blockDim={answer['block_dim']}")
            + kernel_line(answer["op"], key))


def run_file(op, inputs, attrs=""):
    lines = [f"node_name:{op}, node_type:{op}, stream_id:2, task_id:9, context_id:0"]
    lines += [f"input:{index};shape:[{','.join(map(str, each['shape']))}];format:ND;"
              f"dtype:DT_{DTYPES.get(each['dtype'], each['dtype'].upper())};addr:0x1000"
              for index, each in enumerate(inputs)]
    return "".join(plog(f"[AIC_INFO] {line}", level="INFO")
                   for line in [*lines, f"all_attrs:{attrs}"])


def failed_call(reason, api="aclnnRmsNorm", pid=72):
    return (f"RuntimeError: call {api} failed, error code is 561002\n"
            f"EZ9999[PID: {pid}] {TIME} (EZ9999):  {reason}[FUNC:Check][FILE:a.cc][LINE:3]\n")
