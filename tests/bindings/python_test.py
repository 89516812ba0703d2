"""The Python example, with NumPy on the CPU, and with PyTorch and CuPy on a GPU."""

import sys
import unittest

import matte_edges
import numpy as np


def squares():
    """Two frames with a 10x10 square of 120. The second lies among highlights, which hide it."""
    frames = np.zeros((2, 50, 70), np.uint8)
    frames[1] = 200
    frames[0, 20:30, 30:40] = 120
    frames[1, 20:30, 30:40] = 255
    return frames


def noise(shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


class Cpu(unittest.TestCase):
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
