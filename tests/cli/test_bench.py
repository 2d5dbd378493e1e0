"""What `kerncat bench` and `kerncat tune` report. No test depends on how long anything takes."""

import json

from programs import PACK, ProgramTest

WORK = ["bench", "--input", "f32:hw:40x64", "blur_pass:radius=2", "--pack", PACK]


class Bench(ProgramTest):
    def test_the_rate_follows_from_the_bytes_and_the_time(self) -> None:
        report = self.call_json("kerncat", "bench", "--input", "u8:nhwc:2x200x300x3", "resize_bilinear:size=150x100")
        self.assertEqual(report["output"], "u8:nhwc:2x100x150x3")
        self.assertEqual(report["bytes"], 360_000 + 90_000)
        self.assertAlmostEqual(report["gb_per_s"], 450 / report["device_us"], delta=0.01 + report["gb_per_s"] / 100)
        self.assertGreater(report["wall_us"], 0)

    def test_the_time_from_host_to_host_is_there_if_asked_for(self) -> None:
        self.assertNotIn("host_us", self.call_json("kerncat", *WORK))
        self.assertGreater(self.call_json("kerncat", *WORK, "--host")["host_us"], 0)
        self.assertIn("--fps", self.call("kerncat", *WORK, "--fps", "0", status=2).stderr)

    def test_both_operands_may_be_vulkan_images(self) -> None:
        report = self.call_json("kerncat", "bench", "--input", "image:rgba16f:20x30", "--output", "image:bgra8:20x30")
        self.assertEqual((report["output"], report["bytes"]), ("image:bgra8:20x30", 600 * (8 + 4)))

    def test_the_text_names_the_kernel(self) -> None:
        text = self.call("kerncat", *WORK, "--pin", "test/rows", "--tile", "rows=4").stdout
        self.assertRegex(text, r"(?s)dispatch .*test/rows.* µs on the device, .* GB/s")

    def test_a_sweep_tries_each_tile_that_fits_and_finds_the_wrong_ones(self) -> None:
        variants = self.call_json("kerncat", *WORK, "--sweep", status=1)["variants"]
        ours = [each for each in variants if each["descriptor"] == "test/rows"]
        tiles = [(each["tile"].get("rows", 2), each["tile"]["bias"], each["agrees"]) for each in ours]
        self.assertCountEqual(tiles, [(rows, bias, bias == 0) for rows in (1, 2, 4) for bias in (0, 1)])
        self.assertTrue(all(each["agrees"] for each in variants if each not in ours))
        (default,) = [each for each in variants if each["default"]]
        self.assertNotIn(default, ours)
        times = [each["device_us"] for each in variants]
        self.assertEqual(times, sorted(times))

    def test_a_sweep_keeps_what_is_demanded(self) -> None:
        text = self.call("kerncat", *WORK, "--sweep", "--pin", "test/rows", "--tile", "bias=0").stdout
        self.assertEqual(text.count("test/rows bias=0"), 3)
        self.assertEqual(text.count(" same"), 3)

    def test_bad_usage(self) -> None:
        self.assertIn("--input", self.call("kerncat", "bench", "blur:sigma=1", status=2).stderr)
        self.assertIn("DTYPE:LAYOUT:SHAPE", self.call("kerncat", "bench", "--input", "9x9", status=2).stderr)


class Tune(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment = {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def test_wrong_tiles_are_named_and_never_stored(self) -> None:
        (stage,) = self.call_json("kerncat", "tune", *WORK[1:], "--pin", "test/rows", status=1)["stages"]
        faults = [(each["tile"].get("bias"), "fault" in each) for each in stage["candidates"]]
        self.assertCountEqual(faults, [(None, False)] + 3 * [(0, False), (1, True)])
        stored = [json.loads(path.read_text()) for path in self.folder.glob("cache/kerncat/tuning/*/*")]
        self.assertEqual(stored, [stage["record"]] if stage["record"] else [])

        narrow = ["--pin", "test/rows", "--tile", "bias=0", "--dry-run"]
        self.assertRegex(self.call("kerncat", "tune", *WORK[1:], *narrow).stdout, r"the estimate\n(.*\n)*Tried 4\.")

    def test_nothing_tunes_unasked(self) -> None:
        self.assertIn("; estimated", self.call("kerncat", *WORK).stdout)
        self.assertFalse((self.folder / "cache/kerncat/tuning").exists())

    def test_a_pin_must_concern_a_stage(self) -> None:
        self.assertIn("is pinned", self.call("kerncat", "tune", *WORK[1:], "--pin", "core/none", status=2).stderr)
