"""The concept questions of the bundled lessons."""

import pytest

from nnviz.course.lessons import course


@pytest.mark.parametrize("name", course())
def test_a_lesson_has_a_question_in_both_languages(name):
    questions = [question for page in course()[name].pages for question in page.questions]
    assert questions
    for question in questions:
        assert set(question.text.versions) == set(question.why.versions) == {"en", "zh"}
        assert len({str(choice) for choice in question.choices}) == len(question.choices)
        for text in question.texts:
            assert text.folder, "formulas need format = 2"
            assert "$" not in text.markup.html
