import astropy.units as u
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from astropy.utils.masked import Masked

from emu_pk import Cosmology, RunningSpectrum, make_cosmology

K = np.array([0.01, 0.1, 1.0])

OUTSIDE = [
    ({"h": 67}, r"h = 67 is outside 0.4 to 1.*H0 / 100"),
    ({"omega_b": 0.049}, r"omega_b = 0.049 is above both 0.035 and 0.075.*Omega_b h\^2"),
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
    ({"n_s": 96.5}, "n_s = 96.5 is outside -3 to 5.*100 n_s"),
    ({"ln10A_s": 304.4}, "ln10A_s = 304.4 is outside"),
    ({"nu_r1": -0.1}, "nu_r1 = -0.1 is outside"),
    ({"h": 0.0}, "h = 0 is outside"),
    ({"omega_b": 0.03, "omega_cdm": 0.025}, "omega_cdm = 0.025 must be at least omega_b"),
    ({"omega_b": 0.01, "omega_cdm": 0.02, "sum_mnu": 0.7}, "sum_mnu = 0.7 is above 20"),
    ({"omega_b": 0.008, "omega_cdm": 0.02, "h": 1, "w0": -1.2, "Omega_k": -0.15}, "H falls below"),
    ({"N_eff": 6.1}, "N_eff = 6.1 is outside 1 to 6"),
    ({"N_eff": np.nan}, "N_eff = nan"),
    ({"N_eff": 2.5, "T_ncdm": 0.71611}, "carry 3.0396 of N_eff = 2.5"),
    ({"T_ncdm": 1.95}, "T_ncdm = 1.95 is outside.*kelvin"),
    ({"YHe": 24.5}, "YHe = 24.5 is outside"),
    ({"z_reio": 0.054}, "z_reio = 0.054 is outside.*tau_reio"),
    ({"T_cmb": 2.8}, "T_cmb = 2.8 is outside"),
    ({"alpha_s": np.inf}, "alpha_s = inf"),
    ({"omega_b": -0.02, "N_eff": 3.1}, "omega_b = -0.02 is outside"),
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
    with pytest.raises(ValueError, match=r"(?s)omega_cdm = 1 .*h = 0.3.*z = 201, -1 .*k = 0, nan"):
        emu.pk([0, 1, np.nan], [201, 1, -1], cosmo.replace(h=0.3, omega_cdm=1.0))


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
    with pytest.raises(TypeError, match="'H0': give 'h', or pass H0 to `make_cosmology`"):
        Cosmology(H0=67)
    with pytest.raises(TypeError, match="h must hold real numbers"):
        emu.pk(K, 0, cosmo.replace(h="0.7"))
    with pytest.raises(ValueError, match=r"'cdm_b'\. Choose from 'm', 'cb'"):
        emu.sigma8(0, cosmo, field="cdm_b")
    with pytest.raises(ValueError, match="at most"):
        emu.pk(np.ones(10**5), np.ones(10**5), cosmo)


@pytest.mark.parametrize("jacobian", [jax.jacfwd, jax.jacrev])
def test_nan_reaches_every_derivative_of_the_affected_entries_only(emu, cosmo, jacobian):
    arguments = (np.array([0.1, -1.0, 1.0]), np.array([209.0, 0.0]), cosmo.to_vector())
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


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("N_ur", "give N_eff"), ("nnu", "it is called 'N_eff'"), ("tau", "pass tau_reio to"),
        ("sigma8", "pass sigma8 to `make_cosmology`"), ("omegac", "pass Omega_cdm to"),
        ("ombh2", "here it is called 'omega_b'"), ("mnu", "usually one state"),
        ("omega_m", "Omega_m h\\^2 in CLASS"), ("OMEGA_B", "may be Omega_b or omega_b"),
        ("omega_r", "'omega_r'\\. "), ("omega_dcdm", "'omega_dcdm'\\. "), ("nu_r3", "'nu_r3'\\. "),
        ("b1", "'b1'\\. "),
    ],
)  # fmt: skip
def test_another_quantity_is_no_misspelling(cosmo, name, advice):
    with pytest.raises(TypeError, match=advice) as error:
        cosmo.replace(**{name: 0.1})
    assert "nearest" not in str(error.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("omega_cmd", "omega_cdm"), ("sum_mu", "sum_mnu"), ("wO", "w0"), ("Omega_kk", "Omega_k")],
)
def test_a_misspelling_is_pointed_out(cosmo, typed, meant):
    with pytest.raises(TypeError, match=f"the nearest is '{meant}'"):
        cosmo.replace(**{typed: 0.1})


def test_a_true_fraction_is_not_called_a_slip(emu):
    cosmo = make_cosmology(Omega_b=0.08, Omega_m=0.3, h=0.7, n_s=1, A_s=2e-9, sum_mnu=0)
    with pytest.raises(ValueError, match=r"this is Omega_b = 0\.08\.") as error:
        emu.pk(K, 0, cosmo)
    assert "looks like" not in str(error.value)


REST = {"omega_b": 0.022, "omega_cdm": 0.12, "n_s": 1, "A_s": 2e-9, "sum_mnu": 0.06}
MASKED = np.ma.array([0.1, 0.2], mask=[False, True])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e, c: e.pk(K / u.kpc, 0, c), "k carries the unit 1 / kpc"),
        (lambda e, c: e.pk([K / u.Mpc, K / u.Mpc], 0, c), "k carries the unit"),
        (lambda e, c: e.sigma(8 * u.Mpc, 0, c), "R carries the unit Mpc"),
        (lambda e, c: e.pk_batch(K / u.Mpc, 0, [c.to_vector()]), "k carries the unit"),
        (lambda e, c: c.replace(sum_mnu=0.3 * u.meV), "sum_mnu carries the unit meV"),
        (lambda e, c: e.pk(K, 0, vars(c) | {"sum_mnu": 0.3 * u.meV}), "sum_mnu carries"),
        (lambda e, c: make_cosmology(H0=70 * u.m / u.s / u.Mpc, **REST), "H0 carries the unit"),
        (lambda e, c: e.with_sigma8(0.8 * u.percent, c), "sigma8 carries the unit %"),
        (lambda e, c: RunningSpectrum(ln10A_s=3, n_s=1, alpha_s=1 * u.percent), "alpha_s carries"),
        (lambda e, c: e.pk(MASKED, 0, c), "k has masked entries"),
        (lambda e, c: e.hubble(Masked(MASKED.data, MASKED.mask), c), "z has masked entries"),
        (lambda e, c: e.pk_batch(K, 0, vars(c) | {"omega_cdm": MASKED}), "omega_cdm has masked"),
        (lambda e, c: e.pk(K, 0, np.ma.masked_less(c.to_vector(), 0)), "params has masked"),
    ],
)
def test_units_and_masks_are_not_dropped(emu, cosmo, call, message):
    with pytest.raises(TypeError, match=message):
        call(emu, cosmo)


def test_an_empty_unit_or_mask_is_no_obstacle(emu, cosmo):
    np.testing.assert_array_equal(emu.pk(np.ma.array(K), 0 * u.one, cosmo), emu.pk(K, 0, cosmo))
