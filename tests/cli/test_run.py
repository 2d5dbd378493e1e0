"""The options, messages and exit statuses of `kerncat run` and `kerncat steps`."""

import os

import numpy as np
from programs import NO_DRIVER, PACK, ProgramTest, noise


class Run(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.array = noise(6, 9, dtype=np.float32)
        self.save("a.npy", self.array)

    def test_steps_apply_in_order(self) -> None:
        self.save("b.npy", np.array([[0, 10, 20, 30]], np.float32))
        self.assertEqual(
            self.result("b.npy", "resize_bilinear:size=2x1", "blur_pass:taps=1,2,4").tolist(), [[115, 155]]
        )

    def test_explain_names_each_dispatch_and_software(self) -> None:
        words = ["a.npy", "b.npy", "--pack", PACK, "--pin", "test/rows", "--device", "LLVMpipe", "blur_pass:radius=1"]
        done = self.call("kerncat", "run", *words, "--explain")
        (dispatch,) = [line for line in done.stderr.splitlines() if line.startswith("dispatch ")]
        self.assertIn("test/rows", dispatch)
        self.assertIn("running in software", done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertNotIn("dispatch", self.call("kerncat", "run", *words).stderr)

    def test_operands_follow_the_input(self) -> None:
        other, row = noise(9, 6, dtype=np.float32).T, noise(9, dtype=np.float32)
        operands = ["--operand", self.save("b.npy", other), "--operand", self.save("c.npy", row)]
        got = self.result("a.npy", *operands, "sub:input=1", "mul:input=2")
        np.testing.assert_allclose(got, (self.array - other) * row, atol=1e-6)

    def test_each_array_can_have_its_own_layout(self) -> None:
        planes, bias = noise(3, 6, 9, dtype=np.float32), noise(3, dtype=np.float32)
        words = ["--operand", self.save("c.npy", bias), "--layout", "chw", "--layout", "c", "add:input=1"]
        np.testing.assert_allclose(self.result(self.save("b.npy", planes), *words), planes + bias[:, None, None])
        self.refuses(2, "there is none for 'c'", "a.npy", "d.npy", "--layout", "hw", "--layout", "c")

    def test_sum_reads_onto(self) -> None:
        held = np.asfortranarray(noise(9, 6, dtype=np.float32).T)
        got = self.result("a.npy", "--onto", self.save("held.npy", held), "sum:scale=0.5")
        np.testing.assert_allclose(got, self.array + 0.5 * held, atol=1e-6)
        self.refuses(2, "--onto", "a.npy", "b.npy", "sum")
        self.refuses(2, "there is none", "a.npy", "b.npy", "--onto", "held.npy")
        self.refuses(2, "other units", "a.npy", "b.png", "--onto", "held.npy", "sum")
        self.refuses(2, "must hold f32:hw:6x9", "a.npy", "b.npy", "--onto", self.save("held.npy", held[1:]), "sum")

    def test_bad_usage_is_status_2(self) -> None:
        for cause, words in [
            ("OUTPUT", []),
            ("--fast", ["b.npy", "--fast"]),
            ("blurr", ["b.npy", "blurr:sigma=1"]),
            ("sigmaa", ["b.npy", "blur:sigmaa=1"]),
            ("--tile takes", ["b.npy", "--tile", "rows"]),
            ("--threadgroup takes", ["b.npy", "--threadgroup", "4x4x4x4"]),
            ("unknown layout", ["b.npy", "--layout", "xy"]),
        ]:
            with self.subTest(cause):
                self.refuses(2, cause, "a.npy", *words, env=os.environ | NO_DRIVER)
        self.refuses(2, "no stage has its operation", "a.npy", "b.npy", "--pack", PACK, "--pin", "test/rows", "relu")
        self.assertIn("subcommand", self.call("kerncat", status=2).stderr)

    def test_failure_is_status_1(self) -> None:
        (self.folder / "notes.png").write_text("not a picture")
        self.refuses(1, "notes.png: it is not a PNG, JPEG or .npy file", "notes.png", "b.npy")
        self.refuses(1, "cannot read missing.png", "missing.png", "b.npy")
        self.refuses(1, "cannot read .: Is a directory", "a.npy", "b.npy", "--operand", ".")
        self.refuses(1, "there is no folder missing", "a.npy", "missing/b.npy")
        self.refuses(1, "pack.json", "a.npy", "b.npy", "--pack", ".")
        self.refuses(1, "abacus", "a.npy", "b.npy", "--device", "abacus")
        self.refuses(1, "Vulkan", "a.npy", "b.npy", env=os.environ | NO_DRIVER)
        self.refuses(1, "test/rows: ", "a.npy", "b.npy", "--pack", PACK, "--pin", "test/rows", "blur_pass:radius=9")

    def test_control_characters_are_spelt_out(self) -> None:
        self.refuses(1, r"\x1b[2J\x9b.png", "\x1b[2J\x9b.png", "b.npy")


class Steps(ProgramTest):
    environment = NO_DRIVER

    def test_help_lists_the_catalogs_steps(self) -> None:
        steps = self.call("kerncat", "steps").stdout
        self.assertRegex(steps, r"blur +Gaussian blur")
        self.assertIn(steps, self.call("kerncat", "--help").stdout)

    def test_a_step_shows_its_keys_but_no_derived_one(self) -> None:
        self.assertRegex(self.call("kerncat", "steps", "blur").stdout, r"border .*\n.*wrap.*reflect101 by default")
        self.assertNotRegex(self.call("kerncat", "steps", "resize").stdout, r"(?m)^  arithmetic")
        self.assertIn("resize_bilinear", self.call("kerncat", "steps", "shrink", status=2).stderr)
