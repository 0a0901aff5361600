from kernelopt.runtime import memory


def test_the_budget_respects_a_containers_limit(tmp_path, monkeypatch):
    unlimited, limited = tmp_path / "unlimited", tmp_path / "limited"
    unlimited.write_text("max\n")
    limited.write_text(f"{2**28}\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [unlimited, tmp_path / "missing"])
    assert memory.fits_in_memory(2**28)
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [unlimited, limited])
    assert memory.fits_in_memory(2**27) and not memory.fits_in_memory(2**28)
