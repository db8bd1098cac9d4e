import re
import resource
import threading

import clstats as cs
import numpy as np
import pytest
from helpers import assert_same, run_python

ONES = np.ones(2)


def leaf(*values):
    return cs.tensor(np.array(values or [1, 2], float), requires_grad=True)


def test_gradients_add_up_over_paths_and_passes():
    x, w = leaf(1, 2), leaf(3, 4)
    y = x * w
    y.retain_grad()
    z = y + x
    z.backward(ONES, retain_graph=True)
    assert_same(x.grad, np.array([4.0, 5.0]))
    assert_same(cs.gradients(z, [w], cs.tensor(ONES), retain_graph=True)[0], np.array([1.0, 2.0]))
    z.backward(ONES)
    assert_same(w.grad, np.array([2.0, 4.0]))
    assert_same(y.grad, 2 * ONES)
    with pytest.raises(cs.Error, match="freed what `add` saved"):
        z.backward(ONES)


def test_the_backward_pass_sees_the_values_of_the_forward_pass():
    x, w = leaf(1, 2), leaf(3, 4)
    y = x * w
    with pytest.raises(cs.Error, match="no_grad"):
        w += x
    with cs.no_grad():
        w += x
    y.backward(ONES)
    assert_same(x.grad, np.array([3.0, 4.0]))
    assert_same(w.grad, np.array([1.0, 2.0]))


def test_a_tape_lists_what_is_recorded():
    x = leaf()
    with cs.Tape() as tape:
        with cs.no_grad():
            assert not (x + x).requires_grad
        loss = (x * leaf(3, 4)).sum()
    after = x + x
    assert after.requires_grad and tape.operations == ["multiply", "sum"]
    tape.backward(loss)
    assert_same(x.grad, np.array([3.0, 4.0]))
    assert tape.operations == []


def test_modes_belong_to_their_thread():
    results = []
    with cs.no_grad():
        thread = threading.Thread(target=lambda: results.append(leaf() + leaf()))
        thread.start()
        thread.join()
    assert results[0].requires_grad


def test_backward_refuses_what_it_cannot_start_from():
    with pytest.raises(cs.Error, match="requires_grad"):
        cs.tensor(1.0).backward()
    with pytest.raises(cs.ShapeError, match=r"\(2,\) is not one number"):
        leaf().backward()
    with pytest.raises(cs.ShapeError, match=r"\(3,\).*\(2,\)"):
        leaf().backward(np.ones(3))


def test_a_very_deep_graph_does_not_overflow_the_stack():
    x = leaf()
    for finish in [lambda y: None, lambda y: y.backward(ONES)]:
        y = x
        for _ in range(60_000):
            y = y.reshape(2)
        finish(y)
    assert_same(x.grad, ONES)


def product(x, w, grad_fn=None):
    return cs.apply_op(cs.multiply, grad_fn or (lambda grad: [grad * w, grad * x]), x, w, op_name="product")


def test_gradcheck_passes_a_right_op_and_fails_a_wrong_one():
    assert cs.gradcheck(product, [leaf(), leaf(3, 4)])

    def wrong(x, w):
        return product(x, w, lambda grad: [grad * w, grad * w])

    with pytest.raises(cs.Error, match="element 0 of input 2"):
        cs.gradcheck(wrong, [leaf(), leaf(3, 4)])
    assert not cs.gradcheck(lambda x: x.detach(), leaf(), raise_exception=False)


@pytest.mark.parametrize(
    ("grad_fn", "message"),
    [
        (lambda grad: grad, "1 gradients for 2 inputs"),
        (lambda grad: [grad[:1], None], r"product's grad_fn.*\(1,\).*\(2,\)"),
        (lambda grad: [cs.empty(2), None], "float32.*float64"),
        (lambda grad: [ONES, None], "must return tensors"),
    ],
)
def test_a_faulty_grad_fn_is_named(grad_fn, message):
    with pytest.raises(cs.Error, match=message):
        product(leaf(), leaf(), grad_fn).backward(ONES)


def test_an_input_that_grad_fn_reads_may_not_change():
    x, w = leaf(), cs.tensor(ONES)
    y = product(x, w)
    w += w
    with pytest.raises(cs.Error, match="input 2 was assigned to"):
        y.backward(ONES)


def test_detect_anomaly_names_the_op_even_inside_a_chain():
    chain = cs.jit_compile(lambda x: cs.tanh(cs.sqrt(x + x)))
    with cs.detect_anomaly():
        chain(leaf(1, 2))
        with pytest.raises(cs.AnomalyError, match="`sqrt` gave NaN in 1 of 2 .* held none"):
            chain(leaf(1, -2))
        with pytest.raises(cs.AnomalyError, match="`add` .* already held NaN"):
            chain(leaf(1, np.nan))
        with pytest.raises(cs.AnomalyError, match="backward pass of `product`"):
            product(leaf(0, 1), leaf()).backward(np.full(2, np.inf))


def test_memory_stays_flat_over_ten_thousand_steps():
    x, w, b = cs.tensor(np.linspace(-1, 1, 64)), leaf(*[0] * 64), leaf(*[0] * 64)
    loss = cs.jit_compile(lambda: ((x * w + b - 1) ** 2).sum())
    descend = cs.jit_compile(lambda p: p.assign(p - 0.1 * p.grad))

    def train(steps):
        with cs.Tape():
            for _ in range(steps):
                loss().backward()
                with cs.no_grad():
                    for parameter in (w, b):
                        descend(parameter)
                        parameter.grad = None
        cs.synchronize()
        with open("/proc/self/statm") as statm:
            return cs.statistics(), int(statm.read().split()[1]) * resource.getpagesize()

    (before, resident), (after, resident_after) = train(1000), train(10_000)
    assert (after.bytes_in_use, after.misses) == (before.bytes_in_use, before.misses)
    assert after.hits > before.hits
    assert resident_after - resident < 2 << 20
    assert loss().item() < 1e-20


def test_the_example_network_reaches_its_stated_loss():
    run = run_python("examples/python/train_network.py")
    assert run.returncode == 0, run.stderr
    assert float(re.findall(r"loss ([\d.]+)", run.stdout)[-1]) < 0.05
