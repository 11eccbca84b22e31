import numpy as np
import pytest

from emu_pk.cosmology.background import Background, Radiation
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.parameters import NAMES, Parameters
from emu_pk.reference import folders, training_design
from emu_pk.reference.designs import DEVELOPMENT, HELD_OUT, cosmologies
from emu_pk.reference.generate import missing
from emu_pk.reference.regions import CORE
from emu_pk.reference.store import Store
from emu_pk.reference.thermal import thermal_history
from emu_pk.validation.catalogue import catalogue

P = Parameters(0.022, 0.12, 0.7, 0.96, 3.0, 0.3, -0.8, -0.3, 0.05)


def test_the_committed_solves_are_all_that_training_needs():
    needed = [request for design in training_design.class_designs().values() for request in design]
    assert missing(Store(folders.TRAINING_SOLVES), needed) == []


@pytest.mark.parametrize("split", ["held-out", "development"])
def test_every_solve_that_a_claim_needs_is_in_its_designs_shard(split):
    store = Store(folders.SUITE_SOLVES)
    for design, requests in catalogue(split).items():
        assert missing(store, requests) == [] and len(store.cosmologies(design)) >= len(requests)


def test_only_shards_are_committed():
    files = [*folders.SUITE_SOLVES.rglob("*.npz"), *folders.TRAINING_SOLVES.rglob("*.npz")]
    assert [path for path in files if not path.name.endswith(".shard.npz")] == []


def test_designs_have_seeds_of_their_own_and_lie_in_the_domain():
    designs = [*HELD_OUT.values(), *DEVELOPMENT.values()]
    assert len({design.seed for design in designs}) == len(designs)
    for design in designs:
        domain = BACKGROUND_DOMAIN if "background" in design.region else TRAINING_DOMAIN
        assert all(domain.contains(p) for p in cosmologies(design))


def test_the_edge_design_has_walls_and_vertices():
    rows = np.array([p[: len(NAMES)] for p in cosmologies(HELD_OUT["edge"])])
    walls = sum(np.isin(rows[:, NAMES.index(name)], bounds) for name, bounds in CORE.items())
    assert np.sum(walls == len(CORE)) >= 4 and np.sum((walls > 0) & (walls < len(CORE))) >= 8


@pytest.mark.parametrize(
    ("fractions", "species", "copies"),
    [
        ((1 / 3, 1 / 3), 1, "3.0"),
        ((0, 0), 1, "1.0"),
        ((1, 0), 1, "1.0"),
        ((0.2, 0.2), 2, "2.0,1.0"),
        ((0.5, 0.2), 3, "1.0,1.0,1.0"),
    ],
)
def test_masses_become_species_at_fixed_n_eff(fractions, species, copies):
    p = P._replace(nu_r1=fractions[0], nu_r2=fractions[1])
    assert (physics_inputs(p)["N_ncdm"], physics_inputs(p)["deg_ncdm"]) == (species, copies)
    with thermal_history(p) as cosmo:
        assert cosmo.Neff == pytest.approx(3.044, abs=1e-6)
        z = np.array([0.0, 3.0, 300.0, 1e5])
        np.testing.assert_allclose(
            Background(p).total(1 / (1 + z)) * (1 + z) ** 4,
            (cosmo.Hubble(z) * 2997.92458) ** 2,
            rtol=1e-4,
        )


def test_a_heavy_state_has_its_rest_mass():
    assert Radiation.of(P).neutrinos(0.5, 1.0) == pytest.approx(0.5 / 93.14, rel=1e-4)
