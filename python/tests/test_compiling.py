"""Errors, the cache, files and pickles."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import axle
from axle import _cache, _compiler

X = np.float32([100, 120, 90, 130])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AXLE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def runs(monkeypatch):
    """The commands that have been run."""
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda each, **how: commands.append(each) or run(each, **how)
    )
    return commands


def line_of(error):
    assert error.filename == __file__
    return Path(__file__).read_text("utf-8").splitlines()[error.lineno - 1]


def test_an_error_of_cpp_points_into_this_file():
    with pytest.raises(axle.CompileError, match="undeclared identifier") as caught:
        axle.compile("""
            AXLE_KERNEL float f(ax::in<float> x) {
              return ax::sum(nothing);
            }""")
    assert "ax::sum(nothing)" in line_of(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).lineno == caught.value.lineno


def test_a_refusal_in_an_instance_points_into_this_file():
    name = "puts"
    source = f"""
        #include <cstdio>
        template <class T> AXLE_KERNEL void f(ax::inout<T> x) {{
          x += 1;
          std::{name}("refused");
        }}"""
    k = axle.compile(source)
    with pytest.raises(axle.CompileError) as caught:
        k.f(X.copy())
    assert '("refused")' in line_of(caught.value)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_compile_says_so_on_a_terminal(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(_compiler, "SECONDS_IN_SILENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    _compiler.run(["sleep", "0.5"], "'f'")
    assert capsys.readouterr().err == "axle: compiling 'f'\n" * is_terminal


def test_a_missing_host_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CXX", "absent-compiler")
    with pytest.raises(axle.CompileError, match="cannot find the C.. compiler 'absent-compiler'"):
        axle.compile("AXLE_KERNEL void f() {}")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([5], "must be text"),
        (["kernels.cpp"], "pass pathlib.Path"),
        ([Path("absent.cpp")], "cannot read"),
        (["", "-O2"], "list of strings"),
        (["", ["--absent"]], "unknown option"),
        (["int f();"], "no function is marked"),
    ],
)
def test_a_wrong_source(arguments, words):
    with pytest.raises(axle.Error, match=words):
        axle.compile(*arguments)


def test_the_cache_follows_includes_and_flags_and_mends_itself(tmp_path, cache, runs):
    header, source = tmp_path / "a ü.h", tmp_path / "f.cpp"
    header.write_text("constexpr int n = 1;")
    source.write_text('#include "a ü.h"\nAXLE_KERNEL int f() { return n * FACTOR; }', "utf-8")

    def outcome(factor=1):
        runs.clear()
        return axle.compile(source, [f"-DFACTOR={factor}"]).f(), len(runs)

    assert [outcome(), outcome()] == [(1, 1), (1, 0)]
    header.write_text("constexpr int n = 2;")
    assert outcome() == (2, 1)
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [outcome(), outcome(), outcome(3)] == [(2, 1), (2, 0), (6, 1)]


def test_the_cache_drops_what_was_used_longest_ago(cache, monkeypatch):
    monkeypatch.setenv("AXLE_CACHE_MB", "2.5")
    for age, key in enumerate("ab"):
        _cache.store(key, None, bytes(2**20), [], 0)
        os.utime(cache / f"{key}.axle", (age, age))
    for leftover in "killed.axle-part", "notes.txt":
        (cache / leftover).touch()
        os.utime(cache / leftover, (0, 0))
    assert _cache.fetch("a")
    _cache.store("c", None, bytes(2**20), [], 0)
    assert sorted(each.name for each in cache.iterdir()) == ["a.axle", "c.axle", "notes.txt"]


def test_a_source_that_changes_meanwhile_is_not_cached(cache, tmp_path):
    (header := tmp_path / "a.h").touch()
    _cache.store("a", None, b"", [str(header)], header.stat().st_ctime_ns)
    assert _cache.fetch("a") is None


def test_a_cache_that_cannot_be_written_is_a_warning(cache):
    cache.touch()
    with pytest.warns(axle.CompileWarning, match="AXLE_CACHE_DIR"):
        _cache.store("a", None, b"", [], 0)


def test_processes_share_the_cache(cache):
    program = "import axle; print(axle.compile('AXLE_KERNEL int f() { return 7; }').f())"
    all_at_once = [
        subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) for _ in range(2)
    ]
    assert [each.communicate()[0] for each in all_at_once] == [b"7\n"] * 2
    assert len(list(cache.iterdir())) == 1


def test_a_saved_module_loads_without_a_compiler(tmp_path, runs):
    k = axle.compile("""
        AXLE_KERNEL int seven() { return 7; }
        template <class T> AXLE_KERNEL T top(ax::in<T> x) { return ax::max(x); }""")
    k.top(X)
    k.save(path := tmp_path / "k.axm")
    runs.clear()
    loaded = axle.load(path)
    assert (loaded.seven(), loaded.top(X), loaded.top["float"](x=X), runs) == (7, 130, 130, [])
    with pytest.raises(axle.Error, match="'x' must have elements of float32"):
        loaded.top(np.ones(1))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(axle.Error, match="k.axm: it is truncated") as caught:
        axle.load(path)
    assert caught.value.code == axle.ErrorCode.LOAD


def test_a_pickle_holds_the_code(k, request):
    assert k.deepest_fall(X) == 30
    stored = pickle.dumps([k, k.deepest_fall])
    request.getfixturevalue("cache")
    runs = request.getfixturevalue("runs")
    module, kernel = pickle.loads(stored)
    assert (module.running(X)[1], kernel(X), runs) == (3, 30, [])


def test_dask_runs_kernels_on_its_workers(k):
    arrays, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")
    x = arrays.arange(4000, dtype="int16", chunks=500)
    doubled = arrays.map_blocks(k.add, x, x, meta=np.int32([]))
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster),
    ):
        assert (doubled.compute() == 2 * np.arange(4000)).all()
        with pytest.raises(axle.Error, match="'x' must have elements of float32"):
            arrays.map_blocks(k.positive, x, meta=X).compute()
