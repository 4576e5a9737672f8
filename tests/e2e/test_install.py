"""The Debian package in a root of its own, and other projects that use the libraries."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Daemon, quant_request, unpacked

pytestmark = pytest.mark.once

EXAMPLES = ROOT / "clients" / "c" / "examples"
# As on a machine that has none of the daemon's libraries.
NO_LIBRARIES = {"PKG_CONFIG_LIBDIR": "/nonexistent"}


def run(*command, **environment):
    done = subprocess.run([str(word) for word in command], env={**os.environ, **environment},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    (path,) = directory.glob("*.deb")
    return path


def dpkg(root, *arguments):
    """The root has no other package; the programs find their libraries on this machine."""
    (root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
    run("dpkg", f"--root={root}", "--log=/dev/null", "--force-depends", "--force-not-root",
        "--force-bad-path", "--force-script-chrootless", *arguments)


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    directory = tmp_path_factory.mktemp("root")
    dpkg(directory, "--install", package)
    return directory


@pytest.fixture(scope="module")
def launches():
    """What the example passes print, as built in our own tree."""
    return run(BUILD / "bin" / "pass_linked")


def test_the_installed_daemon_serves_a_tiling_and_the_dashboard(root, daemon):
    with Daemon(program=root / "usr/bin/tilingd") as installed:
        assert installed.answer(quant_request()) == daemon.answer(quant_request())
        page = installed.call("GET", "/").body.decode()
        scripts = re.findall(r'<script[^>]* src="/?([^"]+)"', page)
        assert {installed.call("GET", f"/{script}").status for script in scripts} == {200}
        assert "AngleV2" in run(root / "usr/bin/tilingctl", "ops", TILINGD_URL=installed.url)


def test_the_package_names_its_libraries_upgrades_and_leaves_nothing(package, tmp_path):
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in "libc6 libcjson libcsv libcurl libinih libmicrohttpd libuv libxxhash".split():
        assert library in depends
    dpkg(tmp_path, "--install", package)
    dpkg(tmp_path, "--install", package)
    dpkg(tmp_path, "--purge", "tilingd")
    assert not (tmp_path / "usr").exists()


def test_the_daemon_takes_nothing_from_inih_that_only_debian_has(root):
    imports = run("nm", "--dynamic", root / "usr/bin/tilingd")
    assert re.findall(r" (ini_\w+)", imports) == ["ini_parse_stream"]


def test_the_package_has_the_whole_manual_and_all_that_it_links_to(root):
    manual = root / "usr/share/doc/tilingd"
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]
    for page in (manual / source.relative_to(ROOT) for source in pages):
        for path in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            target = (page.parent / path).resolve()
            assert target.exists() and manual in target.parents, (page, path)


def test_the_man_page_has_every_flag_and_its_default(root):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", "-rHY=0",
               root / "usr/share/man/man1/tilingd.1")
    assert "warning" not in page
    options = page[page.index("OPTIONS"):page.index("SIGNALS")]
    usage = run(root / "usr/bin/tilingd", "--help")
    assert set(re.findall(r"--[a-z-]+", options)) == set(re.findall(r"--[a-z-]+", usage))
    for flag, default in re.findall(r"(--\S+) .*\[(\S+)\]$", usage, re.M):
        assert re.search(rf"{flag} \w+\n.*default is {default}\.$", options, re.M), flag


def test_systemd_accepts_the_unit_and_finds_it_hardened(root):
    analyze = unpacked("usr/bin/systemd-analyze")
    # It only warns of a line that it does not understand.
    assert run(analyze, "verify", f"--root={root}", "--man=no", "--recursive-errors=no",
               "tilingd.service") == ""
    run(analyze, "security", f"--root={root}", "--offline=yes", "--threshold=15", "tilingd.service")


def test_systemd_accepts_the_token_recipe_of_the_manual(root, tmp_path):
    manual = (ROOT / "docs" / "operations.md").read_text()
    (recipe,) = re.findall(r"^\[Service\]\n[^`]*", manual, re.M)
    assert "%d" not in recipe  # systemd 249 lacks it
    shutil.copytree(root, tmp_path, dirs_exist_ok=True)
    overrides = tmp_path / "etc/systemd/system/tilingd.service.d"
    overrides.mkdir(parents=True)
    (overrides / "override.conf").write_text(recipe)
    assert run(unpacked("usr/bin/systemd-analyze"), "verify", f"--root={tmp_path}", "--man=no",
               "--recursive-errors=no", "tilingd.service") == ""


def test_run_sh_asks_dnf_for_what_is_missing(tmp_path):
    """On a PATH with no apt, whose programs are stand-ins. The script ends at cmake."""
    stand_ins = {"rpm": '[[ $* != *libuv* && $* != *csv* ]]', "dnf": 'echo "dnf $*"',
                 "sudo": '"$@"', "cmake": "exit 1"}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("bash", "dirname"):
        (tmp_path / name).symlink_to(shutil.which(name))
    asked = r"dnf install( -\S+)+ libcsv-devel pkgconfig\(libuv\)\n"
    with pytest.raises(AssertionError, match=asked):
        run(ROOT / "deploy" / "run.sh", PATH=str(tmp_path))


def test_the_daemon_alone_needs_no_libcurl(tmp_path):
    for directory in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for module in Path(directory).glob("*.pc"):
            if module.stem != "libcurl":
                shutil.copy(module, tmp_path)
    configure = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-DCMAKE_BUILD_TYPE=Debug"]
    with pytest.raises(AssertionError, match="libcurl"):
        run(*configure, PKG_CONFIG_LIBDIR=str(tmp_path))
    run(*configure, "-DTILINGD_CLIENTS=OFF", PKG_CONFIG_LIBDIR=str(tmp_path))


def build_project(directory, lines, *flags, **environment):
    header = ["cmake_minimum_required(VERSION 3.22)", "project(compiler C)"]
    (directory / "CMakeLists.txt").write_text("\n".join([*header, *lines, ""]))
    build = directory / "build"
    run("cmake", "-S", directory, "-B", build, "-G", "Ninja", *flags, **environment)
    run("cmake", "--build", build)
    return build


def program(example, library):
    return [f'add_executable(pass "{EXAMPLES / example}")',
            f"target_link_libraries(pass PRIVATE {library})"]


def test_find_package_gives_the_core_without_other_libraries(root, launches, tmp_path):
    lines = ["find_package(tiling REQUIRED)", *program("pass_linked.c", "tiling::tiling")]
    build = build_project(tmp_path, lines, f"-DCMAKE_PREFIX_PATH={root}/usr", **NO_LIBRARIES)
    assert run(build / "pass") == launches


def test_find_package_gives_the_client_or_says_what_it_lacks(root, launches, daemon, tmp_path):
    lines = ["find_package(tiling REQUIRED COMPONENTS client)",
             *program("pass_remote.c", "tiling::client")]
    with pytest.raises(AssertionError, match="libcurl"):
        build_project(tmp_path, lines, f"-DCMAKE_PREFIX_PATH={root}/usr", **NO_LIBRARIES)
    assert run(build_project(tmp_path, lines) / "pass", TILINGD_URL=daemon.url) == launches


@pytest.mark.parametrize("name, example", [("tiling", "pass_linked.c"),
                                           ("tiling-client", "pass_remote.c")])
def test_pkg_config_gives_flags_that_work(root, launches, daemon, tmp_path, name, example):
    (found,) = root.rglob(f"{name}.pc")
    flags = run("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=str(found.parent))
    run("cc", EXAMPLES / example, *flags.split(), "-o", tmp_path / "pass")
    assert run(tmp_path / "pass", TILINGD_URL=daemon.url) == launches


@pytest.mark.parametrize("compiler, name, example", [
    ("cc -std=c11", "tiling", "pass_linked.c"), ("c++ -std=c++20", "tiling", "pass_linked.c"),
    ("cc -std=c11", "tiling-client", "pass_remote.c")])
def test_the_examples_of_releases_still_work(root, launches, daemon, tmp_path, compiler, name,
                                             example):
    (found,) = root.rglob(f"{name}.pc")
    flags = run("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=str(found.parent))
    sources = list((ROOT / "tests" / "releases").glob(f"examples_*/{example}"))
    assert sources
    for source in sources:
        run(*compiler.split(), source, *flags.split(), "-o", tmp_path / "pass")
        assert run(tmp_path / "pass", TILINGD_URL=daemon.url) == launches


def commit_a_copy(repository):
    """Of the files as they are now, which the last commit may not have."""
    run("git", "init", "--initial-branch=main", repository)
    git = ["git", "-C", ROOT, f"--git-dir={repository}/.git", f"--work-tree={ROOT}"]
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit",
        "--no-gpg-sign", "--no-verify", "-m", "A copy")


def test_fetch_content_gives_the_core_and_changes_nothing_else(launches, tmp_path):
    commit_a_copy(tmp_path / "upstream")
    build = build_project(tmp_path, [
        "include(FetchContent)",
        f"FetchContent_Declare(tilingd GIT_REPOSITORY file://{tmp_path}/upstream GIT_TAG main)",
        "FetchContent_MakeAvailable(tilingd)",
        *program("pass_linked.c", "tiling::tiling"),
        "install(TARGETS pass)",
    ], **NO_LIBRARIES)
    assert run(build / "pass") == launches

    commands = run("ninja", "-C", build, "-t", "commands").splitlines()
    (own,) = [line for line in commands if line.endswith("pass_linked.c")]
    flags = re.findall(r" (-[DIOWf]\S+|-std\S+)", own)
    assert flags == [f"-I{build}/_deps/tilingd-src/core/include"]
    cache = (build / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache and "BUILD_TESTING" not in cache
    assert not (build / "compile_commands.json").exists()
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert [path.name for path in (tmp_path / "prefix").rglob("*")] == ["bin", "pass"]
