"""The Python example, with NumPy on the CPU, and with PyTorch and CuPy on a GPU."""

import ctypes
import sys
import tempfile
import unittest

import matte_edges
import numpy as np

needs_versioned_numpy = unittest.skipIf(np.lib.NumpyVersion(np.__version__) < "2.2.5", "this needs NumPy 2.2.5")
READ_ONLY, COPIED = 1, 2


def squares():
    """Two frames with a 10x10 square of 120. The second lies among highlights, which hide it."""
    frames = np.zeros((2, 50, 70), np.uint8)
    frames[1] = 200
    frames[0, 20:30, 30:40] = 120
    frames[1, 20:30, 30:40] = 255
    return frames


def noise(shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


def edges_of_squares():
    return matte_edges.OnCpu((2, 50, 70))(squares())


class Header(ctypes.Structure):
    """How DLManagedTensorVersioned begins."""

    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    ]


def header_in(capsule):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_in = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Header.from_address(pointer_in(capsule, b"dltensor_versioned"))


class OnHost:
    def __dlpack_device__(self):
        return (1, 0)


class Unversioned(OnHost):
    """An array of a library from before DLPack 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, *, stream=None):
        return self.array.__dlpack__(stream=stream)


class Versioned(OnHost):
    """An array that gives any version and flags."""

    def __init__(self, **fields):
        self.fields = fields

    def __dlpack__(self, *, stream=None, max_version):
        capsule = edges_of_squares().__dlpack__(stream=stream, max_version=max_version)
        for name, value in self.fields.items():
            setattr(header_in(capsule), name, value)
        return capsule


class Cpu(unittest.TestCase):
    def assert_has_edges(self, edges):
        self.assertEqual(np.count_nonzero(edges, axis=(1, 2)).tolist(), [36, 0])

    def test_edges_go_into_the_callers_array(self):
        find = matte_edges.OnCpu((2, 50, 70))
        canvas = np.full((2, 60, 80), 7, np.uint8)
        find(squares(), out=canvas[:, 5:55, 3:73])
        self.assertEqual((canvas == 255).sum(axis=(1, 2)).tolist(), [36, 0])
        self.assertEqual((canvas == 7).sum(), 2 * (60 * 80 - 50 * 70))

    def test_a_result_outlives_its_maker_and_is_taken_once(self):
        result = matte_edges.OnCpu((50, 70))(squares()[0])
        edges = np.from_dlpack(result)
        self.assertRaisesRegex(BufferError, "taken already", np.from_dlpack, result)
        del result
        self.assertEqual((edges.shape, np.count_nonzero(edges)), ((1, 50, 70), 36))

    def test_arrays_are_let_go(self):
        frames = squares()
        before = sys.getrefcount(frames)
        matte_edges.OnCpu(frames.shape)(frames)
        self.assertEqual(sys.getrefcount(frames), before)

    @needs_versioned_numpy
    def test_read_only_frames_are_read(self):
        find = matte_edges.OnCpu((2, 50, 70))
        self.assert_has_edges(np.from_dlpack(find(np.frombuffer(squares().tobytes(), np.uint8).reshape(2, 50, 70))))
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, squares())
            self.assert_has_edges(np.from_dlpack(find(np.load(file.name, mmap_mode="r"))))

    def test_a_read_only_out_is_refused_and_left_alone(self):
        out = np.zeros_like(squares())
        out.flags.writeable = False
        find = matte_edges.OnCpu(out.shape)
        self.assertRaisesRegex((ValueError, BufferError), "read-?only", find, squares(), out=out)
        self.assertFalse(out.any())

    @needs_versioned_numpy
    def test_a_result_is_writable_and_goes_back_in(self):
        find = matte_edges.OnCpu((2, 50, 70))
        edges = np.from_dlpack(find(squares()))
        self.assertTrue(np.from_dlpack(find(edges)).any())
        edges[:] = 7
        find(squares(), out=edges)
        self.assert_has_edges(edges)

    @needs_versioned_numpy
    def test_a_copy_leaves_the_result_to_be_taken(self):
        result = edges_of_squares()
        copy = np.from_dlpack(result, copy=True)
        self.assert_has_edges(copy)
        copy[:] = 0
        self.assert_has_edges(np.from_dlpack(result, copy=False))

    @needs_versioned_numpy
    def test_the_cpu_can_be_asked_for(self):
        self.assert_has_edges(np.from_dlpack(edges_of_squares(), device="cpu"))

    def test_another_device_is_refused_and_the_result_kept(self):
        result = edges_of_squares()
        self.assertRaisesRegex(BufferError, "own device", result.__dlpack__, dl_device=(2, 0))
        self.assert_has_edges(np.from_dlpack(result))

    def test_the_capsule_is_of_a_version_that_the_receiver_knows(self):
        for version in None, (0, 8):
            self.assertIn('"dltensor"', repr(edges_of_squares().__dlpack__(max_version=version)))
        for version, copy, flags in ((1, 0), None, 0), ((2, 3), False, 0), ((1, 1), True, COPIED):
            capsule = edges_of_squares().__dlpack__(max_version=version, copy=copy)
            header = header_in(capsule)
            self.assertEqual((header.major, header.minor, header.flags), (1, 0, flags))

    def test_an_unversioned_array_is_read_and_written(self):
        out = np.zeros_like(squares())
        matte_edges.OnCpu(out.shape)(Unversioned(squares()), out=Unversioned(out))
        self.assert_has_edges(out)

    def test_the_version_and_flags_are_heeded(self):
        find = matte_edges.OnCpu((2, 50, 70))
        find(Versioned(minor=99, flags=READ_ONLY | COPIED), out=Versioned())
        self.assertRaisesRegex(ValueError, "major version", find, Versioned(major=2))
        self.assertRaisesRegex(ValueError, "read-only", find, squares(), out=Versioned(flags=READ_ONLY))
        self.assertRaisesRegex(BufferError, "only a copy", find, squares(), out=Versioned(flags=COPIED))

    def test_mistakes_are_named(self):
        find = matte_edges.OnCpu((70, 70))
        frame = squares()[0]
        self.assertRaisesRegex(ValueError, "float32", find, frame.astype(np.float32))
        self.assertRaisesRegex(ValueError, "contiguous", find, frame.T)
        self.assertRaisesRegex(ValueError, "batch", find, squares())
        self.assertRaisesRegex(ValueError, "grey", matte_edges.OnCpu, (50, 70, 3))
        self.assertRaisesRegex(TypeError, "__dlpack__", find, frame.tolist())


class Gpu(unittest.TestCase):
    def setUp(self):
        self.frames = noise((4, 300, 500))
        self.expected = np.from_dlpack(matte_edges.OnCpu(self.frames.shape)(self.frames))

    def test_pytorch_keeps_its_memory_and_its_stream(self):
        source = torch.from_numpy(self.frames).cuda()
        frames, edges = torch.zeros_like(source), torch.zeros_like(source)
        stream = torch.cuda.Stream()
        find = matte_edges.OnGpu(frames.shape, stream=stream.cuda_stream)
        find(frames, edges)
        torch.cuda.synchronize()
        with torch.profiler.profile() as profile, torch.cuda.stream(stream):
            torch.cuda._sleep(500_000_000)
            torch.add(source, 0, out=frames)
            find(frames, edges)
            self.assertFalse(stream.query(), "the call must not wait")
            stream.synchronize()
        on_gpu = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
        self.assertTrue(any("stencil_kernel" in event.name for event in on_gpu))
        self.assertFalse([event.name for event in on_gpu if "Memcpy" in event.name])
        self.assertEqual(len({event.device_resource_id for event in on_gpu}), 1, "all on one stream")
        np.testing.assert_array_equal(edges.cpu().numpy(), self.expected)

    def test_pytorch_captures_it_in_a_graph(self):
        frames = torch.from_numpy(self.frames).cuda()
        edges = torch.zeros_like(frames)
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        find = matte_edges.OnGpu(frames.shape, stream=stream.cuda_stream)
        with torch.cuda.graph(graph, stream=stream):
            find(frames, edges)
        self.assertEqual(edges.count_nonzero(), 0)
        graph.replay()
        np.testing.assert_array_equal(edges.cpu().numpy(), self.expected)

    def test_other_streams_are_waited_for_both_ways(self):
        source = torch.from_numpy(self.frames).cuda()
        own = torch.cuda.Stream()
        find = matte_edges.OnGpu(source.shape, stream=own.cuda_stream)
        torch.cuda._sleep(200_000_000)
        frames = source + 0
        np.testing.assert_array_equal(torch.from_dlpack(find(frames)).cpu().numpy(), self.expected)

    def test_cupy(self):
        edges = matte_edges.OnGpu(self.frames.shape)(cupy.asarray(self.frames))
        np.testing.assert_array_equal(cupy.from_dlpack(edges).get(), self.expected)

    @needs_versioned_numpy
    def test_a_result_is_copied_to_the_cpu_on_request(self):
        result = matte_edges.OnGpu(self.frames.shape)(cupy.asarray(self.frames))
        self.assertRaisesRegex(BufferError, "without a copy", np.from_dlpack, result, device="cpu", copy=False)
        np.testing.assert_array_equal(np.from_dlpack(result, device="cpu"), self.expected)

    def test_a_result_is_copied_on_the_gpu_on_request(self):
        find = matte_edges.OnGpu(self.frames.shape)
        result = find(cupy.asarray(self.frames))
        copy = torch.from_dlpack(result.__dlpack__(copy=True))
        np.testing.assert_array_equal(copy.cpu().numpy(), self.expected)
        copy.zero_()
        np.testing.assert_array_equal(cupy.from_dlpack(result).get(), self.expected)

    def test_the_wrong_memory_is_named(self):
        shape = self.frames.shape
        self.assertRaisesRegex(ValueError, "host's.*GPU 0", matte_edges.OnGpu(shape), self.frames)
        self.assertRaisesRegex(ValueError, "GPU 0.*host's", matte_edges.OnCpu(shape), torch.ones(4, 4).byte().cuda())


if __name__ == "__main__":
    if "Gpu" in sys.argv:
        try:
            import cupy
            import torch
        except ImportError:
            torch = None
        if torch is None or not torch.cuda.is_available() or not hasattr(matte_edges, "OnGpu"):
            print("Skipped: this needs a GPU, PyTorch and CuPy.")
            sys.exit(77)
    unittest.main()
