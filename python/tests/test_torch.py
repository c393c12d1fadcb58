"""Kernels as PyTorch's operators."""

import pytest
from conftest import arrays_of

import axle

torch = pytest.importorskip("torch")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    arrays_of(f"torch-{request.param}")
    return request.param


def random(n, device, **options):
    return torch.rand(n, device=device, generator=torch.Generator(device).manual_seed(n), **options)


def test_opcheck(k, device):
    x, y = random(9, device, requires_grad=True), random(9, device, requires_grad=True)
    torch.library.opcheck(axle.torch.op(k.wave, backward=k.wave_back), (2.0, x, y))
    torch.library.opcheck(axle.torch.op(k.energy, backward=k.energy_back), (x,))
    x, y = x.detach(), y.detach()
    torch.library.opcheck(axle.torch.op(k.saxpy), (2.0, x, y))
    torch.library.opcheck(axle.torch.op(k.running), (x,))
    torch.library.opcheck(axle.torch.op(k.shifted), (x, 3))
    torch.library.opcheck(axle.torch.op(k.positive), (x - 0.5,))


def test_gradcheck(k, device):
    wave = axle.torch.op(k.wave, backward=k.wave_back)
    energy = axle.torch.op(k.energy, backward=k.energy_back)
    x, y = (random(5, device, dtype=torch.float64, requires_grad=True) for _ in "xy")
    assert torch.autograd.gradcheck(lambda x, y: energy(wave(1.5, x, y)), (x, y))


def test_one_graph_for_all_sizes(k, device):
    wave = axle.torch.op(k.wave, backward=k.wave_back)
    energy = axle.torch.op(k.energy, backward=k.energy_back)
    compiled = torch.compile(lambda x: energy(wave(2.0, x + 1, x)), fullgraph=True, dynamic=True)
    for n in 10, 33:
        x = random(n, device, requires_grad=True)
        with torch.compiler.set_stance("default" if n == 10 else "fail_on_recompile"):
            got, want = compiled(x), ((2 * (x + 1) * x.sin()) ** 2).sum()
        torch.testing.assert_close(got, want)
        torch.testing.assert_close(*(torch.autograd.grad(each, x) for each in (got, want)))


def test_in_a_cuda_graph(k):
    arrays_of("torch-cuda")
    energy, turn = axle.torch.op(k.energy), axle.torch.op(k.turn)
    x, graph = torch.ones(100000, device="cuda"), torch.cuda.CUDAGraph()
    energy(x)
    with torch.cuda.graph(graph):
        turn(x)
        total = energy(x)
    x[0] = 3
    graph.replay()
    assert (total.item(), x[-1].item()) == (100008, 3)


def test_nothing_is_lost_in_silence(k, device):
    x = random(3, device, requires_grad=True)
    with pytest.raises(axle.Error, match="'x' needs a gradient"):
        k.running(x)
    with pytest.raises(axle.Error, match="has no gradient"):
        axle.torch.op(k.energy)(x).backward()
    with pytest.raises(axle.Error, match="'x' is conjugated or negated"):
        k.running(torch.ones(3, dtype=torch.complex64, device=device).conj().imag)
    with pytest.raises(axle.Error, match="must take a gradient"):
        axle.torch.op(k.energy, backward=k.wave_back)
    for odd in torch.ones(3, device="meta"), torch.ones(3).to_sparse():
        with pytest.raises(axle.Error, match="argument 'x'"):
            k.running(odd)


def test_bfloat16(k, device):
    x = torch.tensor([1, 2], dtype=torch.bfloat16, device=device)
    torch.testing.assert_close(k.every[-1](x), x.flip(0))
