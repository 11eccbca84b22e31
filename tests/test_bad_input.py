import jax
import jax.numpy as jnp
import numpy as np
import pytest

from emu_pk import Cosmology

K = np.array([0.01, 0.1, 1.0])

OUTSIDE = [
    ({"h": 67}, r"h = 67 is outside 0.5 to 0.9.*H0 / 100"),
    ({"omega_b": 0.049}, r"omega_b = 0.049 is outside 0.017 to 0.028.*Omega_b h\^2"),
    ({"ln10A_s": 2.1e-9}, r"looks like A_s.*3.0445"),
    ({"n_s": np.nan}, "n_s = nan"),
    ({"ln10A_s": np.inf}, "ln10A_s = inf"),
    ({"w0": np.nan}, "w0 = nan"),
    ({"sum_mnu": -0.01}, "sum_mnu = -0.01"),
    ({"w0": -0.5, "wa": 0.5}, r"w0 \+ wa .* below 0"),
    ({"nu_r1": 0.7, "nu_r2": 0.7}, "nu_r1 = 0.7 and nu_r2 = 0.7"),
    ({"h": 0.52, "omega_cdm": 0.3}, "is negative.*h = 0.52 is outside 0.55 to 0.85"),
    ({"w0": 0.5, "wa": -0.6}, "of the total at z = 1000"),
    (
        {
            "omega_b": 0.017,
            "sum_mnu": 0,
            "omega_cdm": 0.05,
            "h": 0.9,
            "w0": -3,
            "wa": -3,
            "Omega_k": -0.15,
        },
        "no big bang",
    ),
    (
        {"omega_b": 0.017, "sum_mnu": 0, "omega_cdm": 0.05, "h": 0.87, "w0": -2.85, "wa": -2.55}
        | {"Omega_k": -0.147},
        "H falls below 0.2 H0",
    ),
    ({"h": 0.0}, "h = 0 is outside"),
]


@pytest.fixture(scope="module")
def jitted(emu):
    return jax.jit(lambda c: (emu.pk(K, 0.0, c), emu.contains(c)))


@pytest.mark.parametrize(("changes", "message"), OUTSIDE)
def test_a_bad_cosmology_is_named_or_nan(emu, cosmo, jitted, changes, message):
    bad = cosmo.replace(**changes)
    with pytest.raises(ValueError, match=message):
        emu.pk(K, 0, bad)
    values, inside = jitted(bad)
    assert np.all(np.isnan(values)) and not inside and not emu.contains(bad)


@pytest.mark.parametrize(
    "changes",
    [{"w0": -0.42, "wa": -1.75}, {"h": 0.55, "omega_cdm": 0.3}, {"n_s": 2.0, "ln10A_s": -3.0},
     {"ln10A_s": 0.0}, {"omega_b": float(np.float32(0.017)), "h": float(np.float32(0.9))}],
)  # fmt: skip
def test_these_are_inside(emu, cosmo, jitted, changes):
    values, inside = jitted(cosmo.replace(**changes))
    assert np.all(values > 0) and inside and emu.contains(cosmo.replace(**changes))


def test_every_offender_is_named(emu, cosmo):
    with pytest.raises(ValueError, match=r"(?s)omega_cdm = 0.4.*h = 0.3.*z = 6, -1 .*k = 0, nan"):
        emu.pk([0, 1, np.nan], [6, 1, -1], cosmo.replace(h=0.3, omega_cdm=0.4))


def test_a_float32_logspace_may_end_on_the_bounds(emu, cosmo):
    assert np.all(emu.pk(jnp.logspace(-4, jnp.log10(300.0), 3), 5, cosmo) > 0)


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["plain", "jit"])
def test_malformed_params(emu, cosmo, transform):
    pk = transform(lambda params: emu.pk(K, 0.0, params))
    with pytest.raises(ValueError, match=r"length 9.* 8 or 11"):
        pk(np.ones(9))
    with pytest.raises(TypeError, match="'omega_cmd'; the nearest is 'omega_cdm'"):
        pk(vars(cosmo) | {"omega_cmd": 0.1})
    with pytest.raises(TypeError, match="sum_mnu is missing"):
        pk({name: value for name, value in vars(cosmo).items() if name != "sum_mnu"})
    with pytest.raises(ValueError, match="pk_batch"):
        pk(np.ones((2, 11)))
    with pytest.raises(ValueError, match="h must be one number"):
        pk(cosmo.replace(h=np.array([0.6, 0.7])))


def test_other_mistakes(emu, cosmo):
    with pytest.raises(TypeError, match="'H0'; the nearest is 'h'"):
        Cosmology(H0=67)
    with pytest.raises(TypeError, match="h must hold real numbers"):
        emu.pk(K, 0, cosmo.replace(h="0.7"))
    with pytest.raises(ValueError, match="nearest is 'cb'"):
        emu.sigma8(0, cosmo, field="cdm_b")
    with pytest.raises(ValueError, match="at most"):
        emu.pk(np.ones(10**5), np.ones(10**5), cosmo)


@pytest.mark.parametrize("jacobian", [jax.jacfwd, jax.jacrev])
def test_nan_reaches_every_derivative_of_the_affected_entries_only(emu, cosmo, jacobian):
    arguments = (np.array([0.1, -1.0, 1.0]), np.array([9.0, 0.0]), cosmo.to_vector())
    bad = np.array([[True, True, True], [False, True, False]])
    np.testing.assert_array_equal(np.isnan(jax.jit(emu.pk)(*arguments)), bad)
    by_k, by_z, by_params = map(np.array, jax.jit(jacobian(emu.pk, (0, 1, 2)))(*arguments))
    assert np.all(np.isnan(by_params[bad])) and np.all(np.isfinite(by_params[~bad]))
    assert np.isnan(by_k[1, 1, 1]) and np.isnan(by_z[0, 0, 0])
    assert np.all(np.isfinite(by_k[~bad])) and np.all(np.isfinite(by_z[~bad]))


def test_one_bad_row_of_a_vmap_leaves_the_others(emu, cosmo):
    rows = np.array([cosmo.to_vector(), cosmo.replace(h=np.nan).to_vector()])
    values, gradients = jax.jit(jax.vmap(jax.value_and_grad(lambda v: emu.pk(K, 0.0, v).sum())))(
        rows
    )
    assert np.isfinite(values[0]) and np.all(np.isfinite(gradients[0]))
    assert np.isnan(values[1]) and np.all(np.isnan(gradients[1]))
