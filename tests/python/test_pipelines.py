"""Steps from the catalog, matching, and the documented interface."""

import ast
import inspect
import pickle
import re
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from device import pixels, server

import kerncat
from kerncat import Pipeline, _core

SOURCE = Path(__file__).resolve().parents[2]


class PipelinesTest(unittest.TestCase):
    def test_keywords_spell_the_same_steps_as_text(self) -> None:
        start = Pipeline().resize(size=np.array([8, 6]), antialias=True, like=None)
        longer = start.normalize(mean=(0.5, np.float32(0.25)), std=2).then("relu")
        self.assertEqual(start, Pipeline("resize:size=8,6:antialias=true"))
        self.assertEqual(longer, Pipeline("resize:size=8,6:antialias", "normalize:mean=0.5,0.25:std=2", "relu"))
        self.assertEqual({eval(repr(longer)), pickle.loads(pickle.dumps(longer))}, {longer})

    def test_each_step_has_its_help_from_the_catalog(self) -> None:
        for name, operation in kerncat.operations().items():
            method = getattr(Pipeline(), name)
            self.assertIn(name, dir(Pipeline()))
            self.assertIn(operation.summary, method.__doc__)
            self.assertEqual(list(inspect.signature(method).parameters), [key.name for key in operation.keys])
        self.assertIn("reflect101 by default", Pipeline().blur.__doc__ or "")

    def test_a_wrong_step_is_refused_where_it_is_written(self) -> None:
        with self.assertRaisesRegex(AttributeError, "no step 'blurr'"):
            Pipeline().blurr(sigma=1)
        with self.assertRaisesRegex(kerncat.Error, "sigmaa.*sigma"):
            Pipeline().blur(sigmaa=1)
        with self.assertRaisesRegex(kerncat.Error, "size") as caught:
            Pipeline("resize:size=large")
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((str(copy), copy.code), (str(caught.exception), "invalid_argument"))

    def test_matching_names_the_kernel_and_why_the_others_lost(self) -> None:
        program = Pipeline().blur_pass(radius=3, axis="x").match("f32:hw:1080x1920")
        (stage,) = program.stages
        self.assertEqual((bool(program), program.output, stage.steps), (True, "f32:hw:1080x1920", ["blur_pass"]))
        self.assertEqual(kerncat.kernels()[stage.kernel or ""]["operation"], "blur_pass@1")
        self.assertIn("core/blur_pass.general: rank", stage.explain())

        nothing = Pipeline("relu").match("f32:w:9", profile=server().profile | {"features": []})
        self.assertEqual((bool(nothing), nothing.stages[0].kernel), (False, None))
        self.assertIn(server().profile, kerncat.devices())

    def test_a_result_tells_how_it_was_made(self) -> None:
        program = Pipeline().letterbox(size=(8, 8)).launch(pixels(8, 16, 3), server=server()).program
        assert program is not None
        self.assertRegex(program.explain(), "^dispatch 1")
        self.assertEqual((program.letterboxes[0].top, program.letterboxes[0].source_y(6)), (2, 8))

    def test_the_manual_runs(self) -> None:
        blocks = re.findall(r"```python\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.DOTALL)
        names: dict[str, Any] = {}
        exec("".join(block for block in blocks if "torch" not in block and "load_pack" not in block), names)
        self.assertEqual(names["batch"].shape, (2, 3, 224, 224))

    def test_the_stubs_name_all_that_the_module_has(self) -> None:
        def public(names: list[str]) -> set[str]:
            return {name for name in names if not name.startswith("__")}

        stubs = ast.parse((SOURCE / "server/python/kerncat/_core.pyi").read_text()).body
        defined = [node for node in stubs if isinstance(node, ast.ClassDef | ast.FunctionDef)]
        self.assertEqual({node.name for node in defined} | {"version"}, public(dir(_core)))
        for node in defined:
            if isinstance(node, ast.ClassDef):
                members = [member.name for member in node.body if isinstance(member, ast.FunctionDef)]
                self.assertEqual(public(members), public(dir(getattr(_core, node.name))), node.name)
