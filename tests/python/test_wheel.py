"""pip builds a wheel from a git URL, and that wheel works outside the checkout."""

import sys

from checkout import CheckoutTest

CHECK = """
import numpy, kerncat
print(kerncat.__file__, kerncat.run(numpy.float32([-1, 2]), "relu"))
"""


class WheelTest(CheckoutTest):
    def test_a_wheel_from_a_git_url_installs_with_its_types(self) -> None:
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        # Optimizing would triple the time. The build's own needs are in this environment, so nothing is downloaded.
        quickly = ["--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0", "--no-build-isolation"]
        self.call(*pip, "wheel", "--no-deps", *quickly, f"git+{self.git_url()}@main")
        (wheel,) = self.folder.glob("kerncat-0.*.whl")
        site = self.folder / "site"
        self.call(*pip, "install", "--no-deps", "--target", site, wheel)

        printed = self.call(sys.executable, "-c", CHECK, PYTHONPATH=str(site))
        self.assertEqual(printed, f"{site}/kerncat/__init__.py [0. 2.]\n")
        self.assertLessEqual({"_core.pyi", "py.typed"}, {path.name for path in (site / "kerncat").iterdir()})
        self.assertEqual([path.name for path in site.iterdir() if path.suffix != ".dist-info"], ["kerncat"])
        (module,) = (site / "kerncat").glob("_core*.so")
        self.assertNotRegex(self.call("readelf", "--dynamic", module), "cuda|vulkan|SPIRV|fmt")
