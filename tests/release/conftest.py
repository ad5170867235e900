import pytest

from tests.support import release


@pytest.fixture(scope="session", params=["folder", "dump", "backup into sqlite", "backup into mariadb"])
def upgraded(request, tmp_path_factory):
    """Today's server on each thing that 0.1.0 stored, in turn. Tests share it, and so change nothing."""
    folder = tmp_path_factory.mktemp("release")
    if request.param == "folder":
        url = release.data_folder(folder)
    elif request.param == "dump":
        url = release.mariadb_dump(folder, request.getfixturevalue("mariadb"))
    else:
        url = f"sqlite:///{folder / 'data' / 'downwind.db'}"
        if request.param == "backup into mariadb":
            url = request.getfixturevalue("mariadb").new_database()
        release.server_on(folder, url).run("restore", release.backup_file(folder))
    with release.opened(folder, url, estimates=True, jobs_at_once=0) as server:
        yield server


@pytest.fixture(params=["sqlite", "mariadb"])
def old_url(request, tmp_path):
    """A copy of 0.1.0's database of each kind in turn, not yet upgraded. Its files are in `tmp_path`/data."""
    if request.param == "sqlite":
        return release.data_folder(tmp_path)
    return release.mariadb_dump(tmp_path, request.getfixturevalue("mariadb"))
