import tomllib
from collections import defaultdict
from string import Formatter

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, set_language, shown, text_width, tr, translations
from tools.phrases import phrases


def test_every_phrase_is_translated():
    assert [text for text in phrases() if not translations("zh").get(text)] == []


def test_no_translation_is_left_over():
    assert translations("zh").keys() - phrases().keys() == set()


def test_a_phrase_has_one_translation():
    found = defaultdict(set)
    for path in (RESOURCES / "translations" / "zh").glob("*.toml"):
        for english, chinese in tomllib.loads(path.read_text("utf-8")).items():
            found[english].add(chinese)
    assert {english: versions for english, versions in found.items() if len(versions) > 1} == {}


def test_translations_keep_their_fields():
    def names(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    assert [english for english, chinese in translations("zh").items() if names(english) != names(chinese)] == []


def test_a_users_word_is_never_translated():
    set_language("zh")
    assert (shown(Phrase("density")), shown("density")) == ("密度", "density")
    assert tr("Row {row}", row="{density}") == "第 {density} 行"


def test_a_chinese_character_is_two_letters_wide_and_an_accent_has_no_width():
    assert text_width("x\N{COMBINING MACRON} 权值") == 6
