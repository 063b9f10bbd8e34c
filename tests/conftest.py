from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """Real datasets and label files, which keep their authors' terms and so are not in here."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real datasets are not in ../shared beside the checkout")
    return folder


@pytest.fixture(autouse=True)
def own_user_data(tmp_path_factory, monkeypatch):
    """Keep tests out of the user's data folder, where projects of read-only folders go."""
    folder = tmp_path_factory.getbasetemp() / "user-data"
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: folder)


@pytest.fixture
def facealign(capsys):
    """Runs a command in this process, and gives its exit code, output and error output."""
    from napari_facealign.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
