import numpy as np
import pytest

from emu_pk.cli import main
from emu_pk.parameters import Parameters
from emu_pk.tables import read_cosmologies

HEADER = "omega_b,omega_cdm,h,n_s,ln10A_s,sum_mnu"
CLEAN = f"{HEADER}\n0.022,0.12,0.7,0.96,3.0,0.06\n0.023,0.11,0.65,0.97,3.1,0\n"
ROWS = [
    Parameters(0.022, 0.12, 0.7, 0.96, 3.0, 0.06),
    Parameters(0.023, 0.11, 0.65, 0.97, 3.1, 0.0),
]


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
        CLEAN.upper(),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("sum_mnu", '"sum_mnu (eV)"'),
        "# weight ombh2 omch2 H0 ns logA mnu sigma8 chi2\n"
        "1 0.022 0.12 70 0.96 3.0 0.06 0.8 9\n2 0.023 0.11 65 0.97 3.1 0 0.7 nan\n",
    ],
)
def test_tables_as_people_save_them(table, text):
    assert read_cosmologies(table(text)).rows == ROWS


def test_letter_case_tells_a_fraction_from_a_physical_density(table):
    (row,) = read_cosmologies(
        table("Omega_b omega_cdm h n_s A_s sum_mnu neutrinos\n0.05 0.12 0.7 1 2e-9 0.06 single")
    ).rows
    assert row == pytest.approx(
        Parameters(0.0245, 0.12, 0.7, 1, np.log(20), 0.06, nu_r1=0, nu_r2=0)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.65", "n/a"), r"line 3: column 3 \(h\): 'n/a'"),
        (CLEAN.replace("0.023", "#DIV/0!"), "line 3: column 1"),
        (CLEAN.replace("0.11", ""), r"line 3: column 2 \(omega_cdm\): the cell is empty"),
        (CLEAN.replace(",3.1,0", ""), "line 3: it has 4 cells, but the header has 6"),
        (CLEAN.replace("n_s", "tilt"), "n_s is missing"),
        (f"{HEADER},Omega_kk\n", "nearest is 'Omega_k'"),
        (f"{HEADER},N_eff\n", "'N_eff' sets physics"),
        (f"{HEADER},ns\n", "both give n_s"),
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
    main([*(f"{name}={value}" for name, value in ROWS[0]._asdict().items()), "--z", "0", "1"])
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
    ("extra", "message"), [([], "line 3: h = 65"), (["-o", "{}"], "different files")]
)
def test_a_refusal_loses_nothing(table, capsys, extra, message):
    path = table(text := CLEAN.replace("0.65", "65"))
    with pytest.raises(SystemExit, match="2"):
        main(["--cosmologies", str(path), *(word.format(path) for word in extra)])
    assert message in capsys.readouterr().err
    assert path.read_text() == text
