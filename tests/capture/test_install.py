"""`beampilot mod`, on mock home folders."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot.cli import main
from beampilot_beam_bridge.install import protocols

SOURCE = Path(__file__).parents[2] / "lua_mod"
NEW, OLD = "BeamNG/BeamNG.drive/current", "BeamNG.drive"
PROTON = "steamapps/compatdata/284160/pfx/drive_c/users/steamuser/AppData/Local"
FLATPAK = ".var/app/com.valvesoftware.Steam"
KEY = "protocols_others_enabled"


def tree(folder):
    return {
        p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in folder.rglob("*")
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


def mod(action, folder):
    return main(["mod", action, "--folder", str(folder)])


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "AppData/Local"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    libraries = (
        f'"libraryfolders"\r\n{{\r\n\t"1"\r\n\t{{\r\n\t\t"path"\t\t"{tmp_path}/Spiele ä"\r\n}}}}'
    )
    write(tmp_path / ".steam/steam/steamapps/libraryfolders.vdf", libraries)
    return tmp_path


@pytest.mark.parametrize(
    ("used", "ignored"),
    [
        (f".local/share/{NEW}", None),
        (f"AppData/Local/{NEW}", f"AppData/Local/{OLD}/0.36"),
        (f"AppData/Local/{OLD}/0.36", f"AppData/Local/{OLD}/0.9"),
        (f".local/share/Steam/{PROTON}/{NEW}", None),
        (f"Spiele ä/{PROTON}/{OLD}/0.33", None),
        (f"{FLATPAK}/data/{NEW}", None),
        (f"{FLATPAK}/.local/share/Steam/{PROTON}/{NEW}", None),
    ],
)
def test_each_layout_is_found_and_uninstalling_restores_it_exactly(home, used, ignored):
    for name in filter(None, (used, ignored)):
        (home / name).mkdir(parents=True)
    before = tree(home)
    assert main(["mod", "install"]) == main(["mod", "install"]) == 0
    assert tree(home / used / "mods/unpacked/beampilot").items() > tree(SOURCE).items()
    assert json.loads((home / used / "settings/settings.json").read_bytes()) == {KEY: True}
    assert not ignored or tree(home / ignored) == {}
    assert main(["mod", "uninstall"]) == 0
    assert tree(home) == before


def test_a_folder_that_the_launcher_has_moved_is_followed(home):
    for name in (f"AppData/Local/{NEW}", "D/My Games/current"):
        (home / name).mkdir(parents=True)
    launcher = f"\ufeffuserFolder = {home / 'D/My Games'}\r\nversion = 0.39.1\r\n"
    write(home / "AppData/Local/BeamNG/BeamNG.drive.ini", launcher)
    main(["mod", "install"])
    assert list(home.rglob("unpacked")) == [home / "D/My Games/current/mods/unpacked"]


@pytest.mark.parametrize("named", ["", "current", "current/mods", "current/mods/unpacked"])
def test_a_near_miss_of_the_user_folder_means_the_user_folder(tmp_path, named):
    (tmp_path / "current/mods/unpacked").mkdir(parents=True)
    mod("install", tmp_path / named)
    assert (tmp_path / "current/mods/unpacked/beampilot/lua").is_dir()


def test_bad_folders_are_refused_by_name_and_left_alone(home, capsys):
    for name in ("game/lua", "game/content"):
        (home / name).mkdir(parents=True)
    write(home / "damaged/settings/settings.json", "\0\0\0")
    before = tree(home)
    statuses = [
        main(["mod", "install"]),
        *(mod("install", home / n) for n in ("typo", "game", "damaged")),
    ]
    assert (statuses, tree(home)) == ([2] * 4, before)
    causes = ("--folder", "typo is not a folder", "the game itself", "settings.json is damaged")
    for cause, line in zip(causes, capsys.readouterr().err.splitlines(), strict=True):
        assert cause in line


def test_nothing_stale_stays_where_the_game_loads_it_and_nothing_is_lost(tmp_path):
    unpacked = tmp_path / "mods/unpacked"
    write(unpacked / "other/lua/other.lua", "theirs")
    mod("install", tmp_path)
    fresh = tree(unpacked)
    shutil.copytree(unpacked / "beampilot", unpacked / "beampilot - Copy")
    write(unpacked / "beampilot/lua/mine.lua", "my edit")
    mod("install", tmp_path)
    assert tree(unpacked) == fresh
    assert [path.read_text() for path in tmp_path.rglob("mine.lua")] == ["my edit"]
    write(tmp_path / "settings/beampilot/trims.json", "trims")
    mod("uninstall", tmp_path)
    assert [path.name for path in unpacked.iterdir()] == ["other"]
    assert tree(tmp_path / "settings") == {"beampilot": False, "beampilot/trims.json": b"trims"}


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_copies_made_by_hand_or_packed_by_the_game_are_set_aside(tmp_path, action):
    mods = tmp_path / "mods"
    shutil.copytree(SOURCE, mods / "unpacked/lua_mod")
    shutil.make_archive(mods / "beampilot", "zip", SOURCE)
    shutil.make_archive(mods / "theirs", "zip", SOURCE / "settings")
    write(mods / "half downloaded.zip", "PK")
    write(mods / "unpacked/notes.txt", "mine")
    assert mod(action, tmp_path) == 0
    kept = {"unpacked", "notes.txt", "theirs.zip", "half downloaded.zip"}
    loaded = {path.name for path in (*mods.glob("*"), *mods.glob("unpacked/*"))}
    assert loaded == kept | ({"beampilot"} if action == "install" else set())
    assert tree(tmp_path / "beampilot-set-aside/lua_mod") == tree(SOURCE)
    assert (tmp_path / "beampilot-set-aside/beampilot.zip").is_file()


def test_our_own_mod_with_a_damaged_receipt_is_not_put_back(tmp_path):
    mod("install", tmp_path)
    write(tmp_path / "mods/unpacked/beampilot/beampilot-install.json", "")
    assert mod("install", tmp_path) == mod("uninstall", tmp_path) == 0
    assert tree(tmp_path / "mods") == {"unpacked": False}


def test_no_folder_is_made_private_since_windows_would_keep_the_game_out(tmp_path, monkeypatch):
    mkdir = os.mkdir

    def public(path, mode=0o777):
        assert mode == 0o777
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", public)
    assert mod("install", tmp_path) == 0


@pytest.mark.parametrize("linked", [False, True])
def test_what_had_the_mods_name_before_is_put_back(tmp_path, linked):
    target = tmp_path / "mods/unpacked/beampilot"
    write((tmp_path / "checkout" if linked else target) / "lua/old.lua", "by hand")
    if linked:
        target.parent.mkdir(parents=True)
        target.symlink_to(tmp_path / "checkout")
    before = tree(tmp_path)
    mod("install", tmp_path)
    assert not list((tmp_path / "mods").rglob("old.lua"))
    mod("uninstall", tmp_path)
    assert (tree(tmp_path), target.is_symlink()) == (before, linked)


@settings(max_examples=40)
@given(
    values=st.dictionaries(st.sampled_from([KEY, "a", "zä", "protocols_x"]), st.booleans()),
    indent=st.sampled_from([None, 2]),
    newline=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_the_option_goes_on_and_back_and_nothing_else_changes(
    tmp_path_factory, values, indent, newline, mark
):
    folder = tmp_path_factory.mktemp("user")
    path = folder / "settings/settings.json"
    text = mark + json.dumps(values, indent=indent, ensure_ascii=False).replace("\n", newline)
    write(path, text)
    before = protocols.state(folder)
    protocols.switch_on(folder)
    assert json.loads(path.read_bytes()) == values | {KEY: True}
    protocols.restore(folder, before)
    assert path.read_bytes() == text.encode()

    # In between, the game saves the file in its own way, with a change of the player's.
    write(path, json.dumps(values | {KEY: True, "b": 1}, indent=2, sort_keys=True))
    protocols.restore(folder, before)
    assert json.loads(path.read_bytes()) == values | {"b": 1}
