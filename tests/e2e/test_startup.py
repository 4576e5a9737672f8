"""Flags, platform files, and signals."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from client_harness import run_program
from harness import ROOT, SHARED, Daemon, quant_request, run_tilingd

PLATFORMS = json.loads((ROOT / "tests" / "vectors" / "platforms.json").read_text())
VENDOR_FILES = SHARED / "platform_config"

CHIP_FILE = """\
# A chip for tests
[version]
SoC_version=Custom1
Short_SoC_version=Ascend910B
NpuArch=2201

[SoCInfo]
ai_core_cnt=3
cube_core_cnt=4
  vector_core_cnt = 8
core_type_list=CubeCore,VectorCore
l2_size=201326592 bytes  # of 1 chip
memory_type=
a line that says nothing

[AICoreMemoryRates]
ddr_rate=32

[VectorCoreSpec]
ub_size=999968

[AICoreSpec]
intrinsics=""" + "f16," * 2000 + """
l1_size=
ub_size: 32
cube_freq=1800MHz
ub_size=196608
ub_size=65536
l1_size=524288
l0_a_size=65536
l0_b_size=65536
l0_c_size=131072"""


def values_of(daemon):
    keys = PLATFORMS["Ascend910B2"]
    return {
        chip["name"]: {key: chip[key] for key in keys}
        for chip in daemon.get("/v1/platforms")["platforms"]
    }


def test_the_built_in_chips(daemon):
    assert values_of(daemon) == PLATFORMS
    chip = daemon.get("/v1/platforms/310p3")
    assert chip["compile_info"]["AscendQuantV2"]["line_bytes"] == 256
    assert "AngleV2" not in chip["compile_info"] and "AngleV2" not in chip["ops"]


SAVED_AS = {
    "unchanged": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
}


@pytest.mark.skipif(not VENDOR_FILES.exists(), reason="the shared folder is not there")
@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_the_vendors_files_load_to_the_built_in_values(tmp_path, save):
    # Under new names, so that the built-in values cannot stand in for them.
    for path in VENDOR_FILES.iterdir():
        text = path.read_bytes().replace(b"\nSoC_version=", b"\nSoC_version=Copy")
        (tmp_path / f"Copy{path.name}").write_bytes(save(text))
        (tmp_path / path.name).write_bytes(save(path.read_bytes()))
    with Daemon("--platform-dir", tmp_path) as daemon:
        copies = {f"Copy{name}": values for name, values in PLATFORMS.items()}
        assert values_of(daemon) == PLATFORMS | copies
        assert "loaded 148 of 148" in daemon.log


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_adds_a_chip(tmp_path, save):
    (tmp_path / "Custom1.ini").write_bytes(save(CHIP_FILE.encode()))
    with Daemon("--platform-dir", tmp_path) as daemon:
        expected = {**PLATFORMS["Ascend910B2"], "vector_cores": 8, "cube_cores": 4}
        assert values_of(daemon)["Custom1"] == expected
        assert daemon.answer(quant_request(platform="custom1"))["block_dim"] == 8


def test_tilingctl_reads_the_same_files_without_a_daemon(tmp_path):
    (tmp_path / "Custom1.ini").write_text(CHIP_FILE)
    (tmp_path / "Ascend910B2.ini").write_text("")
    words = ["tilingctl", "tile", "-f", "-", "--json", "--platform-dir", str(tmp_path)]
    with Daemon("--platform-dir", tmp_path) as daemon:
        for chip, status in ("Custom1", 0), ("910B2", 1):
            request = quant_request(platform=chip)
            local = run_program(*words, "--local", stdin=json.dumps(request))
            assert local.returncode == status and "Ascend910B2.ini: not loaded" in local.stderr
            assert json.loads(local.stdout) == daemon.post("/v1/tile", request).json
    assert "--platform-dir needs --local" in run_program(*words).stderr
    assert run_program(*words[:-1], str(tmp_path / "none"), "--local").returncode == 2


def test_a_file_that_replaces_a_chip_changes_the_signature(daemon, tmp_path):
    (tmp_path / "Ascend910B2.ini").write_text(CHIP_FILE.replace("Custom1", "Ascend910B2"))
    with Daemon("--platform-dir", tmp_path) as replaced:
        overridden = quant_request(platform={"base": "910B2", "vector_cores": 8, "cube_cores": 4})
        assert replaced.answer(quant_request()) == daemon.answer(overridden)


@pytest.mark.parametrize("name", ["Custom-1.b", "Ascend910B2"])
def test_an_export_has_the_requests_overrides_and_not_the_files(tmp_path, name):
    (tmp_path / f"{name}.ini").write_text(CHIP_FILE.replace("Custom1", name))
    built_in_cores = PLATFORMS["Ascend910B2"]["vector_cores"]
    platforms = [name, {"base": name, "vector_cores": built_in_cores},
                 {"base": name, "ub_size": 65536, "l0c_size": 16384}]
    with Daemon("--platform-dir", tmp_path) as daemon:
        daemon.batch([quant_request(platform=platform) for platform in platforms])
        export = daemon.call("GET", "/v1/cache/export").body.splitlines()
    assert [json.loads(line)["platform"] for line in export] == platforms


@pytest.mark.parametrize("old, new, words", [
    ("l0_c_size=131072", "", "l0_c_size in [AICoreSpec] is missing"),
    ("= 8", "= 0", "vector_cores is 0, but it must be from 1 to 1024"),
    ("= 8", "= -8", 'vector_core_cnt in [SoCInfo] is "-8"'),
    ("=196608", "=192", 'from ub_size in [AICoreSpec], which is "192"'),
    ("=196608", "=192K", '"192K", but it must be a decimal number without K, M or G'),
    ("=196608", "=196,608", '"196,608", but it must be a decimal number without a comma'),
    ("=196608", "=196 608", "nothing between its digits"),
    ("=196608", "=0x30000", "nothing between its digits"),
    ("=201326592", "=201.326.592", "nothing between its digits"),
    ("=1800MHz", "=2GHz", "without K, M or G"),
    ("=196608", "=" + "9" * 30, "must be smaller"),
    (",VectorCore", ",VectorCore ; split", "without quotes or a comment"),
    ("=2201", "=3510", "the arch is 3510, but family Ascend910B has arch 2201"),
    ("=Custom1", "=Custom2", "the file's name without .ini"),
    ("=Ascend910B", "=<b>", 'the family is "<b>"'),
    (CHIP_FILE, "", "SoC_version in [version] is missing"),
    (CHIP_FILE, "\0".join(CHIP_FILE), "save it as UTF-8"),
], ids=range(17))
def test_a_bad_file_is_reported_and_its_chip_refused(tmp_path, old, new, words):
    names = ["Custom1", "Ascend910B2"]
    for name in names:
        (tmp_path / f"{name}.ini").write_text(CHIP_FILE.replace(old, new).replace("Custom1", name))
    with Daemon("--platform-dir", tmp_path) as daemon:
        assert "Custom1.ini: not loaded" in daemon.log and words in daemon.log
        assert set(PLATFORMS) - set(values_of(daemon)) == {"Ascend910B2"}
        for platform in *names, "910b2", {"base": "910B2", "vector_cores": 8}:
            problem = daemon.problem(quant_request(platform=platform))
            assert problem["code"] == "bad_platform" and words in problem["detail"]
        daemon.answer(quant_request(platform="910B3"))


@pytest.mark.parametrize("file_name", ["Ascend910B2.INI", "ascend910b2.ini"])
def test_the_letter_case_of_a_files_name_does_not_matter(tmp_path, file_name):
    text = CHIP_FILE.replace("Custom1", "Ascend910B2")
    (tmp_path / file_name).write_text(text)
    (tmp_path / "Custom1.ini.txt").write_text(CHIP_FILE)
    with Daemon("--platform-dir", tmp_path) as daemon:
        assert daemon.answer(quant_request())["block_dim"] == 8
        assert "Custom1.ini.txt: skipped: its name does not end in .ini" in daemon.log
    (tmp_path / "Ascend910B2.ini").write_text(text)
    with Daemon("--platform-dir", tmp_path) as daemon:
        assert "is for the same chip" in daemon.problem(quant_request())["detail"]


def test_a_file_may_lack_what_few_operators_read_and_repeat_a_section_in_vain(tmp_path):
    text = CHIP_FILE.replace("cube_freq=1800MHz", "") + "\n[AICoreSpec]\ncube_freq=7"
    (tmp_path / "Custom1.ini").write_text(text)
    with Daemon("--platform-dir", tmp_path) as daemon:
        assert daemon.get("/v1/platforms/Custom1")["cube_freq"] == 0


@pytest.mark.parametrize("flags, words", [
    (["--cache-entires", "5"], "did you mean --cache-entries?"),
    (["--no"], '"--no" is not a flag'),
    (["8470"], '"8470" is not a flag'),
    (["--threads"], "--threads needs a value"),
    (["--threads", "0"], '--threads is "0", but it must be a whole number from 1 to 256'),
    (["--cache-entries", "-1"], '--cache-entries is "-1"'),
    (["--cache-bytes", "12X"], "K, M or G"),
    (["--cache-bytes", "9" * 20 + "G"], "K, M or G"),
    (["--listen", "8470"], "HOST:PORT"),
    (["--listen", "127.0.0.1:65536"], "HOST:PORT"),
    (["--listen", "unix:/no/such/folder/socket"], "No such file"),
    (["--listen", "0.0.0.0:0"], "not a loopback address"),
    (["--listen", "[::]:0"], "not a loopback address"),
    (["--warm", "/no/such\nfile"], "cannot read --warm /no/such\\x0afile: No such file"),
    (["--warm", "/"], "Is a directory"),
    (["--platform-dir", "/no/such/folder"], "cannot read --platform-dir"),
    (["--token-file", "/dev/null"], "must hold one token"),
    (["--token-file", "/dev/null", "--no-auth"], "contradict"),
    (["--tls-cert", "cert.pem"], "go together"),
    (["--tls-cert", __file__, "--tls-key", __file__], "PEM certificate"),
])
def test_a_bad_command_line_gives_one_clear_line(flags, words):
    run = run_tilingd(*flags)
    assert run.returncode in (1, 2)
    assert run.stderr.count("\n") == 1 and words in run.stderr


def test_a_port_in_use_is_refused_even_by_a_second_tilingd(daemon):
    run = run_tilingd("--listen", f"127.0.0.1:{daemon.port}")
    assert run.returncode == 1 and "Address already in use" in run.stderr


@pytest.mark.parametrize("kind", ["tcp", "unix"])
def test_an_address_is_taken_while_its_daemon_still_warms(tmp_path, kind):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}" if kind == "tcp" else f"unix:{tmp_path}/s"
    os.mkfifo(tmp_path / "requests")
    with ThreadPoolExecutor() as pool:
        warming = pool.submit(Daemon, "--listen", address, "--warm", tmp_path / "requests")
        with open(tmp_path / "requests", "w"):
            second = run_tilingd("--listen", address)
        warming.result().stop()
    assert "Address already in use" in second.stderr


def test_help_and_version(daemon):
    health = daemon.get("/healthz")
    assert health["version"] in run_tilingd("--version").stdout
    assert health["reference"] == (
        "ops-nn e5c3fa9, ops-math c419332, ops-transformer 3a280bc, opbase 2cd7568, "
        "asc-devkit 82b89a1, vllm-ascend 182b75e"
    )
    assert "--cache-bytes" in run_tilingd("--help").stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_and_frees_the_port(how):
    daemon = Daemon("--threads", 3)
    idle = daemon.connect()
    idle.connect()
    daemon.answer(quant_request())
    daemon.stop(how)
    with Daemon("--listen", f"127.0.0.1:{daemon.port}") as again:
        again.answer(quant_request())
