import clstats as cs
import numpy as np
import pytest
from helpers import assert_close, assert_same, counting, long, normal


def chain(x, w, b, leak=0.1):
    h = x * w + b
    return (cs.tanh(h) * cs.sigmoid(h) + leak * cs.relu(h)).sum()


def value_and_gradients(function, size, *more):
    leaves = [cs.tensor(row, requires_grad=True) for row in normal(3, size)]
    result = function(*leaves, *more)
    result.backward()
    return [result, *(leaf.grad for leaf in leaves)]


def test_fused_agrees_with_unfused_and_with_finite_differences():
    fused = cs.jit_compile(chain)
    for one, other in zip(value_and_gradients(fused, 37), value_and_gradients(chain, 37), strict=True):
        assert_close(one, other.numpy(), rtol=1e-14, atol=1e-15)
    assert cs.gradcheck(fused, [cs.tensor(row) for row in normal(3, 5)])


def test_two_launches_and_no_new_build_for_any_length_or_number():
    fused = cs.jit_compile(chain)
    value_and_gradients(fused, 16)
    with counting("programs_built", 0):
        for size in [1, 2, 1001, 30_003]:
            with counting("launches", 2):
                value_and_gradients(fused, size, 1 / size)


def test_what_a_function_captures_is_read_on_every_call():
    captured = cs.tensor([1.0, 2.0])
    add = cs.jit_compile(lambda x: {"sum": x + captured})
    x = cs.tensor([10.0, 20.0])
    first = add(x)
    captured += x
    assert_same(first["sum"], np.array([11.0, 22.0]))
    assert_same(add(x)["sum"], np.array([21.0, 42.0]))


def test_detach_no_grad_and_nested_calls_inside_a_chain():
    def function(x):
        with cs.no_grad():
            constant = x * 3
        y = cs.jit_compile(lambda: x * constant)()
        y += (x * x).detach()
        return y

    x = cs.tensor([1.0, 2.0], requires_grad=True)
    with counting("launches", 2):
        cs.jit_compile(function)(x).backward(np.ones(2))
    assert_same(x.grad, np.array([3.0, 6.0]))


opaque = cs.register_primitive("opaque", lambda args, attrs: f"2 * {args[0]}", None, fusible=False)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("matmul", lambda x: cs.tanh(x) @ x),
        ("sum", lambda x: x + cs.tanh(x).sum()),
        ("slice", lambda x: cs.tanh(x)[1:]),
        ("to_host", lambda x: cs.tensor(cs.tanh(x).numpy())),
        ("opaque", lambda x: cs.tanh(opaque(x))),
        ("mine", lambda x: cs.apply_op(cs.tanh, None, x, op_name="mine")),
    ],
)
def test_an_op_that_breaks_fusion_is_named(name, function):
    x = cs.tensor(normal(9))
    with pytest.warns(cs.FusionWarning, match=f"`{name}` breaks fusion") as warnings:
        result = cs.jit_compile(function)(x)
    assert [warning.filename for warning in warnings] == [__file__]
    assert_same(result, function(x).numpy())


def test_an_error_inside_leaves_fusion_off():
    x = cs.tensor([1.0, 2.0])
    with pytest.raises(ZeroDivisionError):
        cs.jit_compile(lambda: (x + x, 1 / 0))()
    with counting("launches", 1):
        x + x


@pytest.mark.parametrize("terms", [22, pytest.param(400, marks=long)])
def test_a_chain_too_long_for_one_kernel_is_split(terms):
    leaves = [cs.tensor([1.0 * k, 1.0], requires_grad=True) for k in range(terms)]
    with pytest.warns(cs.FusionWarning, match="too long"):
        total = cs.jit_compile(sum)(leaves)
    assert_same(total, np.array([terms * (terms - 1) / 2, terms]))
    total.backward(np.array([2.0, 3.0]))
    assert all(leaf.grad.numpy().tolist() == [2, 3] for leaf in leaves)


def test_fast_math_is_another_kernel():
    x = cs.tensor(np.linspace(1, 2, 9, dtype=np.float32))
    expected = np.exp(x.numpy()) / x.numpy()
    assert_close(cs.jit_compile(lambda: cs.exp(x) / x)(), expected, rtol=1e-6)
    assert_close(cs.jit_compile(fast_math=True)(lambda: cs.exp(x) / x)(), expected, rtol=1e-3)


def test_primitives_take_attributes_and_literals_of_either_width():
    blend = cs.register_primitive(
        "blend",
        lambda args, attrs: f"{attrs['weight']}f * fmax({args[0]}, 0.0f) * exp({args[1]} * 1e-1f)",
        lambda args, grad, attrs, out: [f"{args[0]} > 0 ? {grad} * DIV({out}, {args[0]}) : 0", f"{grad} * {out} * .1"],
        arity=2,
    )
    a, b = normal(2, 9)
    fused = cs.jit_compile(lambda x, y: cs.apply_op(None, None, x, y * y, op_name="blend", attrs={"weight": 0.3}))
    with counting("launches", 1):
        assert_close(fused(cs.tensor(a), cs.tensor(b)), 0.3 * np.maximum(a, 0) * np.exp(b * b / 10))
    assert cs.gradcheck(fused, [cs.tensor(a), cs.tensor(b)])
    with pytest.raises(cs.Error, match="blend takes 2 operands, and was given 1"):
        blend(cs.tensor(a), weight=1.0)


@pytest.mark.parametrize(
    ("forward", "backward", "message"),
    [
        ("v0 +", ["grad"], r"faulty \(`v0 \+`"),
        ("v0", ["grad", "grad"], "2 expressions for 1 inputs"),
        (None, ["grad"], "must return C expressions"),
    ],
)
def test_faulty_primitives(forward, backward, message):
    faulty = cs.register_primitive("faulty", lambda *_: forward, lambda *_: backward)
    with pytest.raises(cs.Error, match=message):
        faulty(cs.tensor([1.0]))


def test_expressions_fuse_link_the_library_and_refuse_a_gradient():
    x = cs.tensor([-1.0, 0.5], requires_grad=True)
    fused = cs.jit_compile(
        lambda: cs.elementwise_binary(cs.elementwise_unary(x, "RELU(v0)"), 2, "dunif(v0, 0.25, v1, 0)")
    )
    assert_close(fused(), np.array([0, 1 / 1.75]))
    with pytest.raises(cs.Error, match="`elementwise_binary` has no derivative"):
        fused().backward(np.ones(2))
