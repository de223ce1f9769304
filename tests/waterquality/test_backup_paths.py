from waterquality.database.backups import build_backup_path


def test_backup_paths_in_the_same_second_are_distinct(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    for _index in range(3):
        build_backup_path("before-restore").touch()
    assert len(list((tmp_path / "backups").iterdir())) == 3
