import re

import numpy as np
import pytest

from emu_pk import make_cosmology
from emu_pk.cosmology.parameters import NAMES, Parameters
from emu_pk.interfaces.cli import main
from emu_pk.interfaces.tables import read_cosmologies

HEADER = "omega_b,omega_cdm,h,n_s,ln10A_s,sum_mnu"
CLEAN = f"{HEADER}\n0.022,0.12,0.7,0.96,3.0,0.06\n0.023,0.11,0.65,0.97,3.1,0\n"
ROWS = [
    Parameters(0.022, 0.12, 0.7, 0.96, 3.0, 0.06),
    Parameters(0.023, 0.11, 0.65, 0.97, 3.1, 0.0),
]
VECTORS = [p[: len(NAMES)] for p in ROWS]


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "#  " + CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        "My draws, thinned,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n"),
        CLEAN.upper().replace("OMEGA", "omega"),
        CLEAN.replace(HEADER, "OMBH2,Omch2,H,N S,logA,Sum Mnu"),
        CLEAN.replace(HEADER, r"$\omega_{\rm b}$,ω_cdm,h [-],$n_s$,ln(10^10 A_s),Σmν"),  # noqa: RUF001
        "omega_b omega_cdm h n_s were drawn at random\n" + CLEAN,
        CLEAN.replace("\n", "\n# omega_b, omega_cdm, h, n_s vary\n#0.02,0.1,0.6,1,3,0\n", 1),
        CLEAN.replace("sum_mnu", "sum_mnu [meV]").replace("0.06", "60"),
        CLEAN.replace("\n", ",3.044,0.6,0.14\n").replace(
            "3.044,0.6,0.14", "nnu*,sigma8(0.57),omega_m", 1
        ),
        f"{HEADER}\n0.022,0.12,0.7,0.96,3.0,0.06\n"
        "omega_b,omega_cdm,n_s,h,ln10A_s,sum_mnu\n0.023,0.11,0.97,0.65,3.1,0\n",
        f"# {HEADER}\n0.022,0.12,0.7,0.96,3.0,0.06\n"
        "# omega_b n_s omega_cdm h ln10A_s sum_mnu\n0.023 0.97 0.11 0.65 3.1 0\n",
        "run," + CLEAN.replace("\n0.022", "\n#1,0.022").replace("\n0.023", "\n#2,0.023"),
        "run," + CLEAN.replace("\n0.022", '\n"#a",0.022').replace("\n0.023", "\n2,0.023"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("sum_mnu", '"sum_mnu (eV)"'),
        "# weight ombh2 omch2 H0 ns logA sum_mnu sigma8 chi2\n"
        "1 0.022 0.12 70 0.96 3.0 0.06 0.8 9\n2 0.023 0.11 65 0.97 3.1 0 0.7 nan\n",
    ],
)
def test_tables_as_people_save_them(table, text):
    np.testing.assert_allclose(read_cosmologies(table(text)).rows, VECTORS, rtol=1e-15)


@pytest.mark.parametrize("heading", ["Omega_cdm", "Omega_CDM", "Omega c", "omegac"])
def test_a_capital_omega_is_a_fraction(table, heading):
    text = f"omega_b,{heading},h,n_s,ln10A_s,sum_mnu\n0.022,0.26,0.7,0.96,3,0\n"
    assert Parameters(*read_cosmologies(table(text)).rows[0]).omega_cdm == pytest.approx(
        0.26 * 0.49
    )


@pytest.mark.parametrize(
    ("replaced", "heading"),
    [
        ("omega_cdm", "omega_m"), ("omega_cdm", "omega_c"), ("omega_cdm", "OMEGA_CDM"),
        ("ln10A_s", "sigma8(0.57)"), ("ln10A_s", "A_s [1e-9]"), ("ln10A_s", "S8"),
        ("sum_mnu", "sum_mnu [MeV]"), ("sum_mnu", "mnu"), ("sum_mnu", "m_ncdm"), ("h", "H(0.57)"),
    ],
)  # fmt: skip
def test_another_quantity_is_not_read_as_a_parameter(table, replaced, heading):
    header = ",".join(heading if name == replaced else name for name in HEADER.split(","))
    with pytest.raises(ValueError, match=re.escape(f"column {heading!r}")):
        read_cosmologies(table(CLEAN.replace(HEADER, header)))


@pytest.mark.parametrize(
    "heading",
    ["N_ur", "T_cmb (mK)", "k_pivot", "nrunrun", "w0wa", "w(z=0.5)", "omegal",
     "Omega_dcdmdr", "cs2_fld", "meffsterile", "fEDE", "mass hierarchy", "w_p", "curvature"],
)  # fmt: skip
def test_a_column_that_may_set_the_cosmology_is_not_passed_over(table, heading):
    path = table(CLEAN.replace("\n", ",0.25\n").replace("0.25", heading, 1))
    with pytest.raises(ValueError, match=re.escape(f"column {heading!r}")):
        read_cosmologies(path)
    assert read_cosmologies(path, ignored=[heading]).ignored == [heading]


def test_optional_parameters_are_read_and_written(table, on_numpy, tmp_path):
    header = f"{HEADER},nnu*,T_cmb (K),yhe,tau,nrun"
    path = table(
        f"{header}\n0.022,0.12,0.7,0.96,3,0.06,3.046,2.725,BBN,0.055,0\n"
        f"0.023,0.11,0.65,0.97,3.1,0,4,2.71,0.26,0.1,0.01\n{CLEAN}"
    )
    given = [
        {"N_eff": 3.046, "T_cmb": 2.725, "tau_reio": 0.055},
        {"N_eff": 4, "T_cmb": 2.71, "YHe": 0.26, "tau_reio": 0.1, "alpha_s": 0.01},
        {},
        {},
    ]
    main(["--cosmologies", str(path), "--z", "0", "99", "-o", str(tmp_path / "pk.npz")])
    with np.load(tmp_path / "pk.npz") as saved:
        assert saved["params"][1, list(saved["names"]).index("N_eff")] == 4
        for power, row, options in zip(saved["pk"], ROWS * 2, given, strict=True):
            expected = on_numpy.pk(saved["k"], [0, 99], make_cosmology(**row.given, **options))
            np.testing.assert_allclose(power, expected, rtol=1e-10)


def test_nuisance_columns_are_passed_over(table):
    others = ["weight", "minuslogpost", "chi2__CMB", "walker", "b1", "A_planck", "number", "rdrag"]
    text = CLEAN.replace("\n", ",1" * len(others) + "\n").replace(
        ",1" * len(others), f",{','.join(others)}", 1
    )
    assert read_cosmologies(table(text)).ignored == others


def test_cambs_names_are_read_as_camb_means_them(table):
    text = CLEAN.replace("sum_mnu", "mnu").replace("\n", ",0.3\n").replace("0.3", "wa_ppf", 1)
    p = Parameters(*read_cosmologies(table(text), supplied={"neutrinos": "single"}).rows[0])
    assert (p.wa, p.masses) == (0.3, (0, 0, 0.06))


def test_each_row_has_its_own_ordering_and_amplitude(table, on_numpy):
    lines = [f"0.022 0.12 0.7 0.96 {s} 0.1 {o}" for s, o in ((0.7, "Normal"), (0.9, "single"))]
    text = "\n".join(["omega_b omega_cdm h n_s sigma8 sum_mnu neutrinos", *lines])
    rows = read_cosmologies(table(text)).rows
    assert [on_numpy.sigma8(0, row) for row in rows] == pytest.approx([0.7, 0.9])
    assert [Parameters(*row).nu_r1 > 0 for row in rows] == [True, False]
    with pytest.raises(ValueError, match=r"line 4: sum_mnu = 0\.01 eV is below"):
        read_cosmologies(table(text + "\n0.022 0.12 0.7 0.96 0.8 0.01 normal\n" + lines[0]))


def test_letter_case_tells_a_fraction_from_a_physical_density(table):
    (row,) = read_cosmologies(
        table("Omega_b omega_cdm h n_s A_s sum_mnu neutrinos\n0.05 0.12 0.7 1 2e-9 0.06 single")
    ).rows
    assert tuple(row) == pytest.approx((0.0245, 0.12, 0.7, 1, np.log(20), 0.06, -1, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.65", "n/a"), r"line 3: column 3 \(h\): 'n/a'"),
        (CLEAN.replace("0.023", "#DIV/0!"), "line 3: column 1"),
        (CLEAN.replace("0.11", ""), r"line 3: column 2 \(omega_cdm\): the cell is empty"),
        (CLEAN.replace(",3.1,0", ""), "line 3: it has 4 cells, but the header has 6"),
        (CLEAN.replace("n_s", "tilt"), "n_s is missing"),
        (f"{HEADER},Omega_kk\n", "nearest is 'Omega_k'"),
        (
            "run," + CLEAN.replace("\n0.022", "\n#1,0.022").replace("\n0.023", "\n2,0.023"),
            "line 2: its #",
        ),
        (
            "run," + CLEAN.replace("\n0.022", "\na,0.022").replace("\n0.023", "\n#b,0.023"),
            "line 3: its #",
        ),
        (f"{HEADER},ns\n", "both give n_s"),
        (f"run,{HEADER}\n#1,0.022,0.12,n/a,0.96,3,0\n", r"line 2: column 4 \(h\)"),
        pytest.param("1 2 3\n" * 10_000 + CLEAN, "no line names the columns", id="late header"),
        (HEADER, "no cosmology"),
        ("1 2 3\n", "no line names the columns"),
    ],
)
def test_a_bad_table_is_named_by_line_and_column(table, text, message):
    with pytest.raises(ValueError, match=message):
        read_cosmologies(table(text))


def test_too_many_rows(table):
    with pytest.raises(ValueError, match="at most 1 rows"):
        read_cosmologies(table(CLEAN), max_rows=1)


def test_text_for_one_cosmology(emu, capsys):
    main([*(f"{name}={value}" for name, value in ROWS[0].given.items()), "--z", "0", "1"])
    lines = capsys.readouterr().out.splitlines()
    k, *power = np.loadtxt(lines).T
    assert "k in h/Mpc, P in (Mpc/h)^3" in lines[0]
    np.testing.assert_allclose(power, emu.pk(k, [0, 1], ROWS[0]), rtol=1e-5)


def test_arrays_and_a_plot_for_a_table(emu, table, tmp_path):
    output, plot = tmp_path / "out.npz", tmp_path / "out.png"
    main(
        [
            "--cosmologies",
            str(table(CLEAN)),
            "--field",
            "cb",
            "-o",
            str(output),
            "--plot",
            str(plot),
        ]
    )
    with np.load(output) as saved:
        np.testing.assert_allclose(saved["pk"][1, 0], emu.pk_cb(saved["k"], 0, ROWS[1]), rtol=1e-5)
        assert "h/Mpc" in str(saved["units"])
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("extra", "message"),
    [([], "line 3: h = 65"), (["H0=70"], "column 'h' sets it"), (["-o", "{}"], "different files")],
)
def test_a_refusal_loses_nothing(table, capsys, extra, message):
    path = table(text := CLEAN.replace("0.65", "65"))
    with pytest.raises(SystemExit, match="2"):
        main(["--cosmologies", str(path), *(word.format(path) for word in extra)])
    assert message in capsys.readouterr().err
    assert path.read_text() == text


def test_pairs_give_what_a_table_lacks(table, tmp_path):
    path = table(CLEAN.replace("sum_mnu", "mnu").replace("\n", ",1\n").replace(",1\n", ",tau\n", 1))
    main(
        [
            "--cosmologies",
            str(path),
            "neutrinos=single",
            "w0=-0.9",
            "--ignore",
            "tau",
            "-o",
            str(tmp_path / "o.npz"),
        ]
    )
    with np.load(tmp_path / "o.npz") as saved:
        assert Parameters(*saved["params"][0]) == ROWS[0]._replace(w0=-0.9, nu_r1=0, nu_r2=0)


def test_the_command_writes_the_nonlinear_spectrum(table, tmp_path, on_numpy, capsys):
    asked = ["--cosmologies", str(table(CLEAN)), "--nonlinear", "hmcode2020", "log10T_AGN=8"]
    main([*asked, "--z", "0", "2", "-o", str(tmp_path / "pk.npz")])
    with np.load(tmp_path / "pk.npz") as saved:
        expected = [on_numpy.pk_nonlinear(saved["k"], [0, 2], p, log10T_AGN=8) for p in ROWS]
        np.testing.assert_allclose(saved["pk"], expected, rtol=1e-10)
        assert (saved["model"], saved["log10T_AGN"]) == ("hmcode2020", 8)
    main(asked)
    assert "hmcode2020 P_m with log10T_AGN=8;" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (CLEAN, ["log10T_AGN=8"], "needs `--nonlinear hmcode2020`"),
        (CLEAN.replace("0.97", "1.5"), ["--nonlinear", "halofit"], "line 3: n_s = 1.5"),
        (CLEAN.replace("3.1", "9"), ["--nonlinear", "halofit"], "Cosmology 2"),
        (
            f"{HEADER},logT_AGN\n0.022,0.12,0.7,0.96,3,0,8\n",
            ["--nonlinear", "hmcode2020"],
            "logT_AGN",
        ),
    ],
)
def test_the_command_refuses_what_is_not_nonlinear(table, capsys, text, arguments, message):
    with pytest.raises(SystemExit):
        main(["--cosmologies", str(table(text)), *arguments])
    assert message in capsys.readouterr().err
