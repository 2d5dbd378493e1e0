"""What the author of a pack does: draft it, verify it, build it and run it."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from workshop import BUILD, INTERFACES, SOURCE, PackTest

TUTORIAL = SOURCE / "tests" / "packs" / "tutorial"


class Authoring(PackTest):
    def test_the_tutorial(self) -> None:
        page = (SOURCE / "docs" / "packs.md").read_text()
        for name in ["posterize.comp", "pack.json", "CMakeLists.txt"]:
            self.assertIn((TUTORIAL / name).read_text(), page)
        cmake = Path(os.environ["KERNCAT_CMAKE"])
        self.call(cmake, "--install", BUILD, "--prefix", "installed", "--component", "packs")
        source = Path(shutil.copytree(TUTORIAL, self.folder / "tutorial"))
        # Each installed include must find the others.
        with (source / "CMakeLists.txt").open("a") as lists:
            lists.write("kerncat_add_pack(other DESTINATION other SHADERS gather.comp)\n")
        shutil.copy(SOURCE / "shaders" / "move" / "gather.comp", source)
        self.call(
            cmake, "-S", source, "-B", "build", f"-DKERNCAT_CMAKE_DIR={self.folder}/installed/share/kerncat/cmake"
        )
        self.call(cmake, "--build", "build")
        self.assertIn("0 problems after 1 test", self.call("catalog-inspect", "verify", "build/pack", "--run"))

        photo = np.random.default_rng(0).integers(0, 256, (21, 35, 3), np.uint8)
        Image.fromarray(photo).save(self.folder / "photo.png")
        words = ["run", "photo.png", "poster.png", "posterize:levels=4", "--explain", "--pack", "build/pack"]
        self.assertIn("src is copied into an rgba8 image", self.call("kerncat", *words))
        np.testing.assert_array_equal(Image.open(self.folder / "poster.png"), np.round(photo / 85) * 85)

    def test_every_draft_loads(self) -> None:
        for module in self.pack.glob("*.spv"):
            with self.subTest(module.name):
                (self.pack / "pack.json").write_text(self.call("catalog-inspect", "draft", module))
                self.call("catalog-inspect", "verify", self.pack)
        self.assertIn("is not SPIR-V", self.call("catalog-inspect", "draft", self.pack / "pack.json", status=1))

    def test_a_draft_runs_as_it_is(self) -> None:
        (self.pack / "pack.json").write_text(self.call("catalog-inspect", "draft", self.pack / "affine.spv"))
        values = np.arange(70, dtype=np.float32).reshape(7, 10)
        np.save(self.folder / "a.npy", values)
        self.call("kerncat", "run", "a.npy", "b.npy", "affine:factor=3:addend=-1", "--pack", self.pack)
        np.testing.assert_array_equal(np.load(self.folder / "b.npy"), 3 * values - 1)

    def test_the_search_path(self) -> None:
        for entry in [self.pack, self.pack.parent]:
            path = os.pathsep.join(["", str(entry), str(self.pack)])
            self.assertIn("polynomial", self.call("kerncat", "steps", "--pack", self.pack, KERNCAT_PACK_PATH=path))
            self.assertIn("interfaces/rows", self.call("catalog-inspect", "list", KERNCAT_PACK_PATH=path))
            self.call("catalog-inspect", "verify", self.pack, KERNCAT_PACK_PATH=path)
        self.assertIn("KERNCAT_PACK_PATH", self.call("kerncat", "steps", status=1, KERNCAT_PACK_PATH="absent"))
        clash = self.call("catalog-inspect", "list", "--pack", INTERFACES, status=1, KERNCAT_PACK_PATH=str(self.pack))
        self.assertIn("already has this descriptor (in interfaces/rows)", clash)

    def test_the_built_in_pack_verifies(self) -> None:
        self.call("catalog-inspect", "verify", "--alone", BUILD / "packs" / "core")

    def test_all_problems_are_reported_at_once(self) -> None:
        self.manifest["licence"] = "MIT"
        self.manifest["hashes"]["rows.spv"] = "xxh3:0123456789abcdef"
        (self.pack / "invert.spv").write_bytes((INTERFACES / "invert.spv").read_bytes()[:-8])
        self.descriptor("polynomial")["bindings"][0] = {"binding": 3, "uniform_buffer": "src"}
        self.descriptor("polynomial")["bindings"][3]["uniform_buffer"][0]["stride"] = 4
        del self.descriptor("polynomial")["bindings"][1]
        self.descriptor("shift.mirror")["id"] = "interfaces/shift.wrap"
        self.descriptor("shift.texels")["bindings"][0]["sampler"]["address"] = "repeat"
        self.descriptor("digits")["bindings"][2]["binding"] = 7
        self.descriptor("energy")["intermediates"][0]["image"] = "r32f"
        self.descriptor("energy")["then"][0]["shared_memory"] = 16
        self.descriptor("affine")["priorty"] = 1
        self.descriptor("stack")["inputs"][0]["image_type"] = "3d"
        self.descriptor("rows").update(threadgroup=[8, 4, 1], grid=["rows", 1, 1], operation="blur_pass@2")
        self.manifest["tests"][0]["output"]["values"].pop()
        self.assert_problems({
            "": "unknown key 'licence'",
            "hashes.rows.spv": "not xxh3:0123456789abcdef",
            "descriptors[0].bindings[0]": "polynomial.spv declares 'Source' there as a storage_buffer",
            "descriptors[0].bindings[2]": "at offset 4 the descriptor has a 32-bit float (fact.terms.1)",
            "descriptors[0].bindings": "binds 'Bias' at set 0, binding 5",
            "descriptors[2].id": "already has a descriptor interfaces/shift.wrap",
            "descriptors[4].bindings[1].sampler": "an unnormalized sampler must clamp",
            "descriptors[5].bindings[2]": "declares nothing at set 1, binding 7",
            "descriptors[5].bindings": "binds 'digits' at set 1, binding 0",
            "descriptors[6].bindings[0]": "the image is r32f, but square.spv declares 'squares' as r32i",
            "descriptors[6].then[0].bindings[0]": "takes signed integers from 'squares'",
            "descriptors[6].then[0].shared_memory": "is 16, but row_sums.spv declares 32 bytes",
            "descriptors[7]": "unknown key 'priorty'",
            "descriptors[8].bindings[0]": "the image_type is 3d, but stack.spv declares 'layers' as 2d_array",
            "descriptors[9].module": "invert.spv is not valid SPIR-V",
            "descriptors[10].grid[0]": "unknown name 'rows'",
            "descriptors[10].threadgroup": "fixes it at 16",
            "descriptors[10].operation": "blur_pass@2",
            "tests[0].output": "takes 16 bytes, got 12",
        })  # fmt: skip
        refusal = self.call("catalog-inspect", "list", "--pack", self.pack, status=1)
        self.assertIn("licence", refusal)
        self.assertIn("tests[0].output", refusal)

    def test_operands_that_contradict_their_bindings(self) -> None:
        source, _, result, _ = self.descriptor("polynomial")["bindings"]
        source["storage_buffer"], result["storage_buffer"] = "dst", "src"
        self.descriptor("shift.wrap")["bindings"] += [{"binding": 1, "storage_image": "dst"}]
        self.descriptor("shift.white")["dtype"] = ["u8"]
        self.descriptor("digits")["tables"][0]["extents"] = {"w": 15}
        self.descriptor("energy")["push_constants"] = [{"address": "squares"}]
        del self.descriptor("invert")["outputs"][0]["image"]
        self.assert_problems({
            "descriptors[0].bindings[0]": "only reads 'Source', so it cannot be an output",
            "descriptors[0].bindings[2]": "only writes 'Result'",
            "descriptors[1].bindings[2]": "set 0, binding 1 is repeated",
            "descriptors[3].dtype": 'must be ["f32"]',
            "descriptors[5].tables[0].file": "has 16 bytes, but the table takes 15",
            "descriptors[6].push_constants[0].address": "squares is an image",
            "descriptors[9].bindings[0].storage_image": "must state a format",
        })  # fmt: skip

    def test_a_data_file_stays_inside_the_pack(self) -> None:
        (self.pack / "digits.bin").rename(self.folder / "digits.bin")
        (self.pack / "digits.bin").symlink_to(self.folder / "digits.bin")
        places = ["hashes.digits.bin", "descriptors[5].tables[0].file", "tests[12].inputs[0].file"]
        self.assert_problems(dict.fromkeys(places, "leads outside the pack"))

    def test_running_finds_wrong_results(self) -> None:
        self.manifest["tests"] = self.manifest["tests"][:2]
        self.manifest["tests"][0]["output"]["values"][1] += 0.5
        self.manifest["tests"][1]["steps"] = ["polynomial:terms=1"]
        self.descriptor("rows")["grid"][0] = "max(W / 16, 1)"
        expected = {"tests[0]": "differ by up to 0.5", "tests[1]": "three terms", "descriptors[10]": "were not written"}
        self.assert_problems(expected, "--run")

    def test_running_finds_a_write_past_a_row(self) -> None:
        self.manifest["tests"] = []
        self.descriptor("rows")["push_constants"][1]["i32"][0] = "W + 1"
        self.assert_problems({"descriptors[10]": "bytes outside the output were overwritten"}, "--run")
        text = self.call("catalog-inspect", "verify", self.pack, "--run", status=1)
        self.assertRegex(text, re.compile(r"^pack.json: descriptors\[10\]: .*\n  remedy: ", re.MULTILINE))
        self.assertIn("nothing ran interfaces/digits", text)

    def test_many_exact_shapes(self) -> None:
        self.call(
            Path(sys.executable), SOURCE / "tests/packs/many_descriptors.py", INTERFACES / "rows.spv", "many", "300"
        )
        for shape, winner in [("1x1", "many/0"), ("3x100", "many/299"), ("4x1", "core/")]:
            words = ["match", "--pack", "many", "--input", f"f32:hw:{shape}", "blur_pass:radius=1", "--json"]
            self.assertIn(winner, json.loads(self.call("catalog-inspect", *words))["stages"][0]["descriptor"]["id"])
