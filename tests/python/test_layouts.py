"""Broadcasting, views, reductions and products against NumPy. test_devices.py runs this file under Oclgrind too."""

import clstats as cs
import numpy as np
import pytest
from helpers import assert_close, assert_same, counting, long, normal
from scipy import special


@pytest.mark.parametrize("size", [0, 1, 7, 64, 9001])
def test_sums_of_any_length_take_one_launch(size):
    x = normal(size)
    tensor = cs.tensor(x)
    for _ in range(2):  # the first must leave its tickets at zero
        with counting("launches", 1):
            assert_close(tensor.sum(), np.array(x.sum()), atol=1e-11)


@pytest.mark.parametrize(("shape", "axis"), [((5, 13), 0), ((2100, 6), 0), ((300, 3), 1), ((2, 8200), 1), ((0, 3), 0)])
def test_sums_along_an_axis(shape, axis):
    x = normal(*shape)
    assert_close(cs.tensor(x).sum(axis), x.sum(axis), atol=1e-11)


def test_extremes_take_nan_and_then_the_first_of_equals():
    x = np.rint(normal(3, 8300))
    x[1, [5000, 8000]] = np.nan
    x[2] = -np.inf
    leaf = cs.tensor(x, requires_grad=True)
    assert_same(leaf.argmax(1), x.argmax(1))
    largest = leaf.max(-1, keepdims=True)
    assert_same(largest, x.max(-1, keepdims=True))
    largest.backward(np.ones((3, 1)))
    assert_same(leaf.grad, 1.0 * (np.arange(8300) == x.argmax(1)[:, None]))


@long
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize(("shape", "axis"), [((1 << 21,), 0), ((3, 1 << 19), 1), ((1 << 17, 12), 0)])
def test_reductions_that_many_groups_share(shape, axis, dtype):
    x = np.rint(99 * normal(*shape)).astype(dtype)
    tensor = cs.tensor(x)
    for name in ["argmax", "sum", "max"]:
        expected = np.asarray(getattr(x, name)(axis))
        for _ in range(50):
            assert_same(getattr(tensor, name)(axis), expected)


def test_broadcast_inputs_get_their_gradients_from_the_same_kernel():
    arrays = [normal(300, 6), normal(6), normal(1, 6)]
    x, w, b = (cs.tensor(array, requires_grad=True) for array in arrays)
    seed = cs.tensor(np.array(1.0))
    with counting("launches", 2):
        cs.jit_compile(lambda: ((x * w + b) ** 2).mean())().backward(seed)
    inner = 2 * (arrays[0] * arrays[1] + arrays[2]) / 1800
    assert_close(x.grad, inner * arrays[1])
    assert_close(w.grad, (inner * arrays[0]).sum(0))
    assert_close(b.grad, inner.sum(0, keepdims=True))


@pytest.mark.parametrize(
    "key", [np.s_[1], np.s_[-1, 2:], np.s_[::-1, None, ::-3], np.s_[..., 9:99], np.s_[3:1], np.s_[2, -4]]
)
def test_slices(key):
    x = normal(4, 11)
    assert_same(cs.tensor(x)[key], np.array(x[key]))


def test_views_take_no_launch_and_carry_gradients():
    x = normal(4, 11)
    leaf = cs.tensor(x, requires_grad=True)
    with counting("launches", 0):
        view = leaf.reshape(-1, 4).T[1:, ::-2]
    assert_same(view, x.reshape(-1, 4).T[1:, ::-2])
    view.backward(normal(3, 6))
    expected = np.zeros_like(x)
    expected.reshape(-1, 4).T[1:, ::-2] = normal(3, 6)
    assert_same(leaf.grad, expected)


def test_assignment_reads_the_old_values_and_leaves_views_alone():
    x = cs.tensor(np.arange(5.0))
    view = x[1:]
    x[:2] = x[1::-1]
    assert_same(x, np.array([1.0, 0, 2, 3, 4]))
    assert_same(view, np.arange(1.0, 5))


def test_matrix_products_and_their_gradients():
    a, b, seed = normal(5, 9), normal(9, 3), normal(5, 3)
    left, right = cs.tensor(a, requires_grad=True), cs.tensor(b, requires_grad=True)
    product = left @ right
    product.backward(seed)
    assert_close(product, a @ b)
    assert_close(left.grad, seed @ b.T)
    assert_close(right.grad, a.T @ seed)


@long
@pytest.mark.parametrize("dtype", [np.float64, np.float16, np.int32])
@pytest.mark.parametrize(
    "shapes",
    [
        ((4,), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((3, 0), (0, 2)),
        ((2, 3, 4), (4, 5)),
    ],
)
def test_products_of_every_rank(shapes, dtype):
    a, b = (np.rint(3 * normal(*shape)).astype(dtype) for shape in shapes)
    assert_same(cs.tensor(a) @ cs.tensor(b), np.asarray(a @ b))
    if dtype == np.float64:
        assert cs.gradcheck(cs.matmul, [cs.tensor(a), cs.tensor(b)])


@long
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min", "var", "std", "logsumexp"])
@pytest.mark.parametrize("axis", [None, 1, (0, 2)])
def test_every_reduction_and_its_gradient(name, axis):
    x = normal(3, 4, 5)
    x[1, 2, 3] = 0
    expected = getattr(special if name == "logsumexp" else np, name)(x, axis=axis)
    assert_close(getattr(cs, name)(cs.tensor(x), axis), np.asarray(expected))
    assert cs.gradcheck(
        cs.jit_compile(lambda x: getattr(x * 0.9, name)(axis))
        if name in ("prod", "min")
        else lambda x: getattr(x, name)(axis),
        cs.tensor(x),
    )


@long
@pytest.mark.parametrize("name", ["sum", "mean", "max", "argmin", "any", "all"])
@pytest.mark.parametrize("dtype", [bool, np.int32])
def test_reductions_of_integers(name, dtype):
    x = np.rint(2 * normal(6, 5)).astype(dtype)
    assert_same(getattr(cs.tensor(x), name)(0), getattr(x, name)(0))


@long
@pytest.mark.parametrize(
    "function",
    [
        lambda x: cs.softmax(x, 0),
        cs.log_softmax,
        lambda x: cs.concatenate([x, x[:, :2] * 2], 1),
        lambda x: x[:, None].broadcast_to((2, 3, 2, 4)).transpose(2, 0, 3, 1).reshape(-1),
        cs.jit_compile(lambda x: x * x[0] * x[:, :1] + x[1, 1]),
    ],
)
def test_gradients_of_the_other_ops(function):
    assert cs.gradcheck(function, cs.tensor(normal(3, 4)))


@long
def test_gradient_of_assignment():
    def assigned(x, row):
        y = x * x
        y[1:, ::2] = row
        y[0] *= x[2]
        return y

    assert cs.gradcheck(assigned, [cs.tensor(normal(3, 4)), cs.tensor(normal(2))])


@long
@pytest.mark.parametrize("seed", range(30))
def test_random_layouts(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 3, 4, 8, 17], random.integers(1, 5))

    def operand():
        """A view, in NumPy and as a tensor, that broadcasts to the shape."""
        own = np.where(random.random(len(shape)) < 0.3, 1, shape)
        steps, starts = random.choice([1, 1, 1, -1, 2], len(own)), random.choice([0, 0, 1, 4], len(own))
        order = random.permutation(len(own)) if random.random() < 0.3 else np.arange(len(own))
        whole = random.normal(size=(own * abs(steps) + starts)[np.argsort(order)])
        views = [
            x.transpose(order)[tuple(np.s_[s:] for s in starts)][tuple(np.s_[::s] for s in steps)]
            for x in (whole, cs.tensor(whole))
        ]
        views[1].requires_grad = True
        return views

    (a, x), (b, y) = operand(), operand()
    axes = tuple(np.flatnonzero(random.random(len(shape)) < 0.5))
    result = cs.jit_compile(lambda: (x * y).sum(axes, keepdims=True))()
    assert_close(result, (a * b).sum(axes, keepdims=True), atol=1e-11)
    weights = random.normal(size=result.shape)
    result.backward(weights)
    for leaf, other in [(x, b), (y, a)]:
        terms = np.broadcast_to(weights * other, (a * b).shape)
        assert_close(leaf.grad, terms.sum(tuple(np.flatnonzero(np.array(leaf.shape) == 1)), keepdims=True), atol=1e-11)
