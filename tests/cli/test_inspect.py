"""catalog-inspect, with no Vulkan driver except where it lists devices."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from programs import NO_DRIVER, PACK, ProgramTest

BLUR = ["--input", "f32:hw:40x64", "blur_pass:radius=3:axis=x"]
QUERY = {"format": 1, "inputs": ["f32:hw:40x64"], "steps": ["blur_pass:radius=3:axis=x"]}


class Inspect(ProgramTest):
    environment = NO_DRIVER

    def text(self, *words: str, status: int = 0) -> str:
        done = self.call("catalog-inspect", *words, "--pack", PACK, status=status)
        return done.stdout + done.stderr

    def data(self, *words: str, status: int = 0) -> Any:
        return self.call_json("catalog-inspect", *words, "--pack", PACK, status=status)

    def file(self, contents: Any) -> str:
        (self.folder / "file.json").write_text(json.dumps(contents))
        return "file.json"

    def test_list_filters(self) -> None:
        self.assertRegex(self.text("list"), r"test/rows +blur_pass@1 +-1 +f32 +A thread for each pixel")
        passes = self.data("list", "--operation", "blur_pass")
        self.assertEqual({each["operation"] for each in passes}, {"blur_pass@1"})
        self.assertEqual(passes[-1]["id"], "test/rows")
        bytewise = [each["id"] for each in self.data("list", "--dtype", "u8")]
        self.assertTrue(bytewise)
        self.assertNotIn("test/rows", bytewise)
        self.assertIn("no operation 'sharpen'", self.text("list", "--operation", "sharpen", status=2))

    def test_show_takes_a_descriptor_or_an_operation(self) -> None:
        self.assertEqual(self.data("show", "test/rows")["tunable"]["bias"], [0, 1])
        self.assertRegex(self.text("show", "test/rows"), r"module +rows.spv")
        self.assertIn("test/rows", self.data("show", "blur_pass")["descriptors"])
        self.assertRegex(self.text("show", "blur_pass@1"), r"(?s)radius.*test/rows")
        self.assertIn("'test/columns' is neither", self.text("show", "test/columns", status=2))

    def test_match_gives_the_concrete_descriptor_and_every_loser(self) -> None:
        (stage,) = self.data("match", *BLUR, "--pin", "test/rows")["stages"]
        self.assertEqual(stage["descriptor"]["id"], "test/rows")
        self.assertEqual(stage["descriptor"]["grid"], [4, 20, 1])
        others = [each["id"] for each in self.data("list", "--operation", "blur_pass")[:-1]]
        self.assertCountEqual([each["descriptor"] for each in stage["rejections"]], others)
        self.assertRegex(self.text("match", *BLUR), r"(?s)Stage 1: blur_pass@1.*test/rows: .*threadgroup")

    def test_match_takes_vulkan_images(self) -> None:
        views = ["--input", "image:rgba16f:90x160", "--output", "image:bgra8_srgb:90x160"]
        (stage,) = self.data("match", *views, "blur:sigma=1")["stages"]
        self.assertTrue(stage["descriptor"]["module"].endswith(".images.spv"))
        self.assertEqual(stage["descriptor"]["constants"]["1001"], 256 + 4)

    def test_a_threadgroup_is_demanded(self) -> None:
        self.assertEqual(
            self.data("match", *BLUR, "--threadgroup", "16x2")["stages"][0]["descriptor"]["id"], "test/rows"
        )
        refused = self.data("match", *BLUR, "--threadgroup", "7x3x5", status=1)
        self.assertFalse(refused["matched"])
        self.assertIsNone(refused["stages"][0]["descriptor"])

    def test_a_query_file_equals_its_command_line(self) -> None:
        query = self.file(QUERY | {"demands": {"descriptor": "test/rows", "tile": {"rows": 4}}})
        expected = self.data("match", *BLUR, "--pin", "test/rows", "--tile", "rows=4")
        self.assertEqual(self.data("match", "--query", query), expected)

    def test_files_read_the_same_however_an_editor_saved_them(self) -> None:
        name = "Carte d'été \U0001f408"
        manifest = json.loads(Path(PACK, "pack.json").read_text())
        manifest["descriptors"][0] |= {"summary": name, "module": f"./{name}.SPV"}
        contents = {
            "pack.json": manifest,
            "query.json": QUERY | {"demands": {"descriptor": "test/rows"}},
            "profile.json": {"format": 1, "name": name},
        }

        def answers(encoding: str, mark: str = "", newline: str = "\n", case: Any = str.lower) -> Any:
            folder = self.folder / f"{name} {len(list(self.folder.iterdir()))}"
            folder.mkdir()
            shutil.copy(Path(PACK, "rows.spv"), folder / f"{name}.SPV")
            for file, value in contents.items():
                text = f"{mark}// {name}\n{json.dumps(value, indent=chr(9), ensure_ascii=False)}\n"
                (folder / case(file)).write_text(text, encoding, newline=newline)
            pack, query, profile = (str(folder / case(file)) for file in ("", "query.json", "profile.json"))
            return [
                self.call_json("catalog-inspect", *words, "--pack", pack)
                for words in (["show", "test/rows"], ["match", "--query", query, "--profile", profile])
            ]

        expected = answers("utf-8")
        self.assertEqual([expected[0]["summary"], expected[1]["device"]], [name, name])
        self.assertEqual(answers("utf-8", newline="\r"), expected)
        for encoding in "utf-8", "utf-16-le", "utf-16-be":
            for mark in "", "\ufeff":
                with self.subTest(encoding=encoding, mark=mark):
                    self.assertEqual(answers(encoding, mark, "\r\n", str.upper), expected)

    def test_a_query_file_states_strides_and_the_output(self) -> None:
        padded = {"view": "f32:hw:40x64", "strides": [260, 4], "offset": 8, "mins": [5, 7]}
        pinned = ["--pin", "test/rows"]
        self.assertIn(
            "gapless", self.text("match", "--query", self.file(QUERY | {"inputs": [padded]}), *pinned, status=1)
        )
        self.assertIn(
            "gapless", self.text("match", "--query", self.file(QUERY | {"output": padded}), *pinned, status=1)
        )
        converted = self.data("match", "--query", self.file(QUERY | {"output": "f16:hw:40x64"}))
        self.assertEqual(converted["output"], "f16:hw:40x64")

    def test_a_bad_query_file_is_refused_by_name(self) -> None:
        for cause, change in [
            ("format", {"format": 2}),
            ("stepz", {"stepz": []}),
            ("inputs[0].strides", {"inputs": [{"view": "f32:hw:4x4", "strides": [4]}]}),
            ("before its buffer", {"inputs": [{"view": "f32:hw:4x4", "strides": [-16, 4]}]}),
            ("inputs[0]", {"inputs": ["f64:hw:4x4"]}),
            ("steps[0]", {"steps": [3]}),
            ("demands.threadgroup", {"demands": {"threadgroup": [1, -1, 1]}}),
        ]:
            with self.subTest(cause):
                message = self.text("match", "--query", self.file(QUERY | change), status=1)
                self.assertIn("file.json", message)
                self.assertIn(cause, message)
        self.assertIn("--input", self.text("match", status=2))
        self.assertIn("excludes", self.text("match", "--query", "file.json", *BLUR, status=2))

    def test_devices_prints_profiles_that_match_reads(self) -> None:
        self.assertIn("Vulkan", self.text("devices", status=1))
        devices = json.loads(self.call("catalog-inspect", "devices", "--json", env=os.environ).stdout)
        self.assertIn(devices[0]["name"], self.call("catalog-inspect", "devices", env=os.environ).stdout)
        tiny = devices[0] | {"name": "Tiny", "max_invocations": 16}
        words = ["match", *BLUR, "--pin", "test/rows", "--profile"]
        self.assertEqual(self.data(*words, self.file([*devices, tiny]))["device"], devices[0]["name"])
        self.assertIn("Device: Tiny", self.text(*words, "file.json", "--device", "tiny", status=1))
        self.assertFalse(self.data(*words, self.file(tiny), status=1)["matched"])
