from nnviz.cli import main


def test_a_command_prints_what_is_wrong_with_a_lesson(tmp_path, capsys):
    page = "[[pages]]\ntitle = 'p'\ntext = 't'\nstudy = 'exercise-55'\n"
    (tmp_path / "lesson.toml").write_text("title = 'l'\n" + page + "[pages.experiment]\nmodel = 'lms'\n")
    assert main(["train", str(tmp_path / "lesson.toml"), "--epochs", "1", "--lang", "en"]) == 0
    assert "exercise-55" in capsys.readouterr().err
