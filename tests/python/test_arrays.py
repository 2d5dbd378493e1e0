"""Arrays on their way in and out."""

import unittest
from typing import Any

import numpy as np
from device import pixels, server
from numpy.testing import assert_array_equal
from PIL import Image

import kerncat
from kerncat import Pipeline

FLIP = Pipeline().flip(axis="x")


class ArraysTest(unittest.TestCase):
    def test_one_call_gives_pillows_pixels(self) -> None:
        photo = Image.fromarray(pixels(45, 61, 3))
        result = kerncat.run(np.asarray(photo), "resize:size=20x17:like=pillow:filter=cubic")
        assert_array_equal(result, photo.resize((20, 17), Image.Resampling.BICUBIC), strict=True)
        self.assertTrue(result.flags.writeable)

    def test_every_dtype_and_byte_order(self) -> None:
        for dtype in ["u1", "i1", "u2", "i4", "f2", "f4", "u4", ">f4", ">u2"]:
            with self.subTest(dtype):
                array = pixels(5, 7, dtype=dtype)
                result = FLIP.launch(array, server=server()).numpy()
                assert_array_equal(result, array[:, ::-1].astype(dtype.lstrip(">")), strict=True)

    def test_any_strides(self) -> None:
        whole = pixels(40, 30, 3, dtype=np.float32)
        packed = np.zeros((6, 5, 3), [("tag", "u1"), ("value", "f4")])
        packed["value"] = whole[:6, :5]
        views = {
            "bgr": whole[..., ::-1],
            "backwards": whole[::-1, ::-2],
            "transposed": whole.transpose(1, 0, 2),
            "fortran": np.asfortranarray(whole),
            "sparse": whole[::7, 3:5],
            "broadcast": np.broadcast_to(whole[:1], (9, 30, 3)),
            "misaligned": packed["value"],
        }
        for name, view in views.items():
            with self.subTest(name):
                tensor = server().upload(view)
                assert_array_equal(tensor.numpy(), view, strict=True)
                assert_array_equal(FLIP(tensor).numpy(), view[:, ::-1], strict=True)

    def test_a_doubtful_layout_must_be_given(self) -> None:
        batch = pixels(2, 5, 6, 3)
        with self.assertRaisesRegex(kerncat.Error, r"could be nhwc or nchw.*layout="):
            FLIP.launch(batch, server=server())
        assert_array_equal(FLIP.launch(batch, layout="nhwc", server=server()), batch[:, :, ::-1])
        assert_array_equal(FLIP.launch(batch, layout="nchw", server=server()), batch[..., ::-1])

    def test_blocked_channels_are_one_more_axis(self) -> None:
        planar = pixels(1, 8, 2, 5)
        blocked = planar.reshape(1, 2, 4, 2, 5).transpose(0, 1, 3, 4, 2)
        result = Pipeline().convert(layout="nchwc4").launch(planar, server=server())
        self.assertEqual((result.shape, result.dtype, result.layout), ((1, 2, 2, 5, 4), "u8", "nchwc4"))
        assert_array_equal(result, blocked)
        assert_array_equal(Pipeline().convert(layout="nchw")(server().upload(blocked, "nchwc4")), planar)

    def test_a_list_of_sizes_and_boxes_become_batches(self) -> None:
        shrink = Pipeline().resize(size=(4, 3), like="pillow")
        images = [pixels(9, 12, 3), pixels(20, 7, 3)[::-1], pixels(5, 5, 3)]
        expected = [Image.fromarray(image).resize((4, 3), Image.Resampling.BILINEAR) for image in images]
        assert_array_equal(shrink.launch(images, server=server()), np.array(expected))

        boxes = np.array([[1, 2, 4, 3], [8, 6, 4, 3]])
        crops = [images[0][y : y + height, x : x + width] for x, y, width, height in boxes]
        assert_array_equal(shrink.launch(images[0], boxes=boxes, server=server()), np.stack(crops))

    def test_results_stay_where_the_source_is(self) -> None:
        array = pixels(3, 5, dtype=np.float32)
        tensor = server().upload(array)
        total = Pipeline().add(input=1)(FLIP(tensor), array)
        self.assertIsInstance(total, kerncat.Tensor)
        self.assertIs(Pipeline().sum()(tensor, out=total), total)
        assert_array_equal(total, array[:, ::-1] + 2 * array)
        assert_array_equal(np.from_dlpack(tensor, device="cpu"), array, strict=True)

    def test_what_cannot_be_run_says_why(self) -> None:
        elsewhere = kerncat.Server(cache_folder="").upload(pixels(2, 2))
        cases: dict[str, Any] = {
            "dtype is float64: use astype": lambda: server().upload(np.zeros((2, 2))),
            "dtype is object": lambda: server().upload(np.array([None])),
            "1 to 5 axes": lambda: server().upload(np.float32(1)),
            "extent": lambda: server().upload(np.zeros((0, 4), np.uint8)),
            "takes 3 extents": lambda: server().upload(pixels(2, 2), "hwc"),
            "no image": lambda: FLIP.launch([], server=server()),
            "at least one box": lambda: FLIP(elsewhere, boxes=[]),
            "another server": lambda: FLIP(server().upload(pixels(2, 2)), out=elsewhere),
            "give a tensor as out=": lambda: Pipeline().sum()(elsewhere),
            "NumPy has no bf16": lambda: Pipeline().convert(dtype="bf16")(elsewhere).numpy(),
        }
        for words, action in cases.items():
            with self.subTest(words), self.assertRaisesRegex(kerncat.Error, words) as caught:
                action()
            self.assertEqual(caught.exception.code, "invalid_argument")
