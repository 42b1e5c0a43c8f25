"""Programs outside the checkout can use the library, in each way that it is handed out."""

import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LANDING = f"g = 9.81: lands after {math.sqrt(2 * 10 / 9.81):.4f} s"


def output(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, *options):
    folder = source / "build"
    output("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    output("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    return folder


def test_installed_package_works_after_a_move(program, tmp_path):
    output("cmake", "--install", program.parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert str(program.parent) not in output("ldd", prefix / "bin/odewire")
    examples = build(prefix / "share/doc/odewire/examples/cpp", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert LANDING in output(examples / "from_text")
    # The textbook's predator-prey values, and exp(-1).
    assert output(examples / "components") == "prey 0.7138, predators 0.0754\n"
    assert "0.367879" in output(examples / "callable")


@pytest.mark.skipif(
    (ROOT / "build/conda").exists() or not shutil.which("dpkg-deb"),
    reason="needs a build from Debian's packages",
)
def test_debian_package_holds_a_working_command(program, tmp_path):
    output("cpack", "--config", program.parent / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("odewire_*.deb")
    assert "libxml2" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert output(usr / "bin/odewire", "run", "-e", "x' = 0; x(0) = 3", "--at=2") == "t,x\n2,3\n"
    for name in ["odewireConfig.cmake", "odewire.hpp", "libodewire_sbml.so"]:
        assert list(usr.rglob(name))


def test_fetch_content_from_a_git_url(tmp_path):
    # A repository of the sources as they are now, committed or not.
    origin = tmp_path / "origin"
    for folder in ["cmake", "include", "src", "std"]:
        shutil.copytree(ROOT / folder, origin / folder)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    output(*git, "init", "--initial-branch=main")
    output(*git, "add", ".")
    output(*git, "commit", "--no-gpg-sign", "--message=sources")

    user = tmp_path / "user"
    user.mkdir()
    shutil.copy(ROOT / "examples/cpp/from_text.cpp", user)
    (user / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user LANGUAGES CXX)
        include(FetchContent)
        FetchContent_Declare(odewire GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG main)
        FetchContent_MakeAvailable(odewire)
        add_executable(user from_text.cpp)
        target_link_libraries(user PRIVATE odewire::odewire)
    """)
    folder = build(user, "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=-O0")
    assert LANDING in output(folder / "user")
