import jax
import jax.numpy as jnp
import numpy as np
import pytest

from emu_pk.products import matmul

TRANSFORMS = {
    "forward": lambda f: jax.jacfwd(f, (0, 1)),
    "reverse": lambda f: jax.jacrev(f, (0, 1)),
    "forward over reverse": lambda f: jax.hessian(f, (0, 1)),
    "reverse over reverse": lambda f: jax.jacrev(jax.jacrev(f, (0, 1)), (0, 1)),
    "reverse over forward": lambda f: jax.jacrev(jax.jacfwd(f, (0, 1)), (0, 1)),
    "mapped matrices": lambda f: lambda x, m: jax.vmap(jax.jacrev(f), (None, 0))(x, m + m[:, None]),
}


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_every_derivative_is_that_of_a_plain_product(name, shape):
    rng = np.random.default_rng(0)
    arguments = np.float32(rng.normal(size=shape)), np.float32(rng.normal(size=(3, 4)))

    def through(product):
        return jax.jit(TRANSFORMS[name](lambda x, m: jnp.sin(product(x**2, m))))(*arguments)

    ours, plain = through(matmul), through(lambda x, m: jnp.dot(x, m, precision="highest"))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), ours, plain)


def test_a_vector_in_place_of_the_matrix():
    vector = np.arange(3.0)
    slopes = jax.grad(lambda x: matmul(x, vector).sum())(np.ones((2, 3)))
    np.testing.assert_array_equal(slopes, [vector, vector])
