""".npy files in and out, against NumPy."""

import io

import numpy as np
from programs import ProgramTest, noise


class Arrays(ProgramTest):
    def test_every_dtype_in_either_byte_order(self) -> None:
        for dtype in np.uint8, np.int8, np.uint16, np.int32, np.float16, np.float32, np.uint32:
            array = noise(5, 7, dtype=dtype)
            for order in "<>":
                with self.subTest(dtype=dtype, order=order):
                    self.assert_same(
                        self.result(self.save("a.npy", array.astype(array.dtype.newbyteorder(order)))), array
                    )

    def test_output_is_the_file_that_numpy_writes(self) -> None:
        for shape in (9,), (5, 7), (5, 7, 3), (2, 3, 5, 7), (2, 1, 3, 5, 7):
            with self.subTest(shape=shape):
                self.result(self.save("a.npy", noise(*shape)))
                self.assertEqual(self.contents()["result.npy"], self.contents()["a.npy"])

    def test_fortran_order_and_later_versions(self) -> None:
        array = noise(2, 3, 5, 7, dtype=np.float32)
        for version in (1, 0), (2, 0), (3, 0):
            with self.subTest(version=version):
                file = io.BytesIO()
                np.lib.format.write_array(file, np.asfortranarray(array), version)
                (self.folder / "a.npy").write_bytes(file.getvalue())
                self.assert_same(self.result("a.npy"), array)

    def test_other_dtypes_are_refused_by_name(self) -> None:
        for name in "float64", "int64", "int16", "bool", "complex64", "object":
            with self.subTest(name):
                self.refuses(1, f"a.npy: its dtype is {name}", self.save("a.npy", np.zeros((5, 5), name)), "b.npy")
        self.refuses(1, "a structure", self.save("a.npy", np.zeros(5, "u1,f4")), "b.npy")

    def test_bf16_output_is_refused_with_advice(self) -> None:
        self.refuses(2, "convert:dtype=f32", self.save("a.npy", noise(5, 7)), "b.npy", "convert:dtype=bf16")

    def test_an_ambiguous_shape_needs_its_layout(self) -> None:
        self.refuses(2, "could be chw or hwc", self.save("a.npy", noise(3, 6, 5)), "b.npy")
        self.assert_same(
            self.result("a.npy", "--layout", "chw", "convert:layout=hwc"), noise(3, 6, 5).transpose(1, 2, 0)
        )
        self.refuses(2, "could be nhwc or nchw", self.save("a.npy", noise(2, 6, 5, 3)), "b.npy")
        self.refuses(2, "layout hw takes 2 extents", "a.npy", "b.npy", "--layout", "hw")

    def test_blocked_layouts_have_their_physical_shape(self) -> None:
        planar = noise(2, 6, 3, 5)
        padded = np.pad(planar, [(0, 0), (0, 2), (0, 0), (0, 0)])
        blocked = padded.reshape(2, 2, 4, 3, 5).transpose(0, 1, 3, 4, 2).copy()
        self.assert_same(self.result(self.save("a.npy", planar), "convert:layout=nchwc4"), blocked)
        self.assert_same(self.result(self.save("a.npy", blocked), "--layout", "nchwc4", "convert:layout=nchw"), padded)
