"""Takes kerncat into another project: installed, from a git URL as shared libraries, and as a Debian package."""

import os
import re
import shutil
import unittest
from pathlib import Path

from checkout import SOURCE, CheckoutTest

BUILD = Path(os.environ["KERNCAT_BUILD"])
CMAKE = Path(os.environ["KERNCAT_CMAKE"])


class PackageTest(CheckoutTest):
    def build_and_run_consumer(self, *options: str, **variables: str) -> Path:
        source, build = self.folder / "consumer", self.folder / "build"
        shutil.copytree(SOURCE / "tests/packs/tutorial", source)
        shutil.copy(SOURCE / "tests/package/consumer/CMakeLists.txt", source)
        shutil.copy(SOURCE / "tests/examples/query.cpp", source)
        shutil.copy(BUILD / "tests/examples/readme.cpp", source)
        self.call(CMAKE, "-S", source, "-B", build, *options, **variables)
        self.call(CMAKE, "--build", build)
        self.assertEqual(self.call(build / "readme"), "f16:nchw:1x3x224x224\n")
        self.assertIn("core/blur_pass.tile matches", self.call(build / "query"))
        self.assertIn("0 problems", self.call(BUILD / "bin/catalog-inspect", "verify", build / "pack"))
        return build


class Installed(PackageTest):
    def test_a_moved_installation_serves_a_consumer(self) -> None:
        self.call(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.build_and_run_consumer(f"-DCMAKE_PREFIX_PATH={prefix}", CXXFLAGS=os.environ["KERNCAT_CXX_FLAGS"])
        self.assertIn("0.1", self.call(prefix / "bin/kerncat", "--version"))
        self.assertIn("core/blur", self.call(prefix / "bin/catalog-inspect", "list"))

        headers = {f"kerncat/{path.name}": path.read_text() for path in (prefix / "include/kerncat").iterdir()}
        self.assertIn("kerncat/server.hpp", headers)
        for name, text in headers.items():
            for included in re.findall(r'#include [<"](.*)[>"]', text):
                is_vulkan = (name, included) == ("kerncat/vulkan.hpp", "vulkan/vulkan_core.h")
                self.assertTrue(included.isidentifier() or included in headers or is_vulkan, f"{name}: {included}")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian's dpkg-dev")
    def test_the_debian_package_names_what_it_needs(self) -> None:
        self.call(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "out")
        (package,) = (self.folder / "out").glob("kerncat_*.deb")
        needs = {entry.split()[0] for entry in self.call("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertLessEqual({"libvulkan1", "libstdc++6"}, needs)
        contents = self.call("dpkg-deb", "--contents", package)
        for path in ["./usr/bin/kerncat", "./usr/include/kerncat/kerncat.hpp", "kerncat/kerncat-config.cmake"]:
            self.assertIn(path, contents)


class Fetched(PackageTest):
    def test_shared_libraries_from_a_git_url_export_only_kerncat(self) -> None:
        # Unlike the ci preset, this compiles each source alone, so it also finds a missing include.
        options = ["-DBUILD_SHARED_LIBS=ON", "-DKERNCAT_SYSTEM_FMT=ON", f"-DKERNCAT_URL={self.git_url()}"]
        build = self.build_and_run_consumer(*options)
        for name in ["libkerncat.so", "libkerncat_query.so"]:
            library = build / "_deps/kerncat-build" / name
            self.assertIn(f"soname: [{name}.0.1]", self.call("readelf", "--dynamic", library, LC_ALL="C"))
            symbols = self.call("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
            self.assertGreater(len(symbols), 20)
            self.assertEqual([symbol for symbol in symbols if not re.match(r"_Z[A-Z]+7kerncat", symbol)], [])
        self.assertNotIn("libkerncat.so", self.call("readelf", "--dynamic", build / "query"))
