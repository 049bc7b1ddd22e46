"""Word tables and typed lists, with and without a header."""

import warnings
from itertools import product

import pytest
from table_files import file

import discrim_learn as dl
from discrim_learn.io.reading.word_tables import read_word_list

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('Word\nword\na,b\n"a\nword\n', {}, {"Word": ["word", "a,b", '"a', "word"]}),
        ("My list\n\nword\nhand\n", {}, {"word": ["hand"]}),
        (",Form,frequency\n4,word,1\n9,a,2\n", {}, {"Form": ["word", "a"], "frequency": [1, 2]}),
        ('"","Frequency"\n"hand",3\n', {}, {"word": ["hand"], "frequency": [3]}),
        (
            "Word;IPA;n\nhand;hænd;0,5\n",
            {"word": "ipa", "frequency": "n"},
            {"IPA": ["hænd"], "Word": ["hand"], "frequency": [0.5]},
        ),
    ],
)
def test_finding_the_words(content, options, expected):
    words = dl.read_words(file(content), **options)
    assert list(words.to_dict("list").items()) == list(expected.items())


def test_a_first_word_is_never_lost_silently():
    with pytest.warns(UserWarning, match="'the' is taken for the name"):
        assert dl.read_words(file("the\nword\nhand\n"))["the"].tolist() == ["word", "hand"]
    for content in ("hand\t10\tN\nland\t8\tN\n", "10\thand\n8\tword\n"):
        with pytest.raises(dl.InputError, match="no header"):
            dl.read_words(file(content))


def test_features_that_differ_by_a_space():
    with pytest.warns(UserWarning, match="line 3: 'noun '"):
        dl.read_words(file("Word,Class\nhand,noun\nland,noun \n"))


COUNTED = {"Word": ["fox", "owl", "elk"], "frequency": [90, 12.5, 7]}


@pytest.mark.parametrize("header", ["", "Word|Frequency\n"])
@pytest.mark.parametrize("between", [" ", "    ", "\t", ";", ",", ", "])
@pytest.mark.parametrize("read", [dl.read_words, read_word_list])
def test_a_frequency_list(read, between, header):
    content = (header + "fox|90\nowl|12.5\n\nelk|7\n").replace("|", between)
    assert read(file(content)).to_dict("list") == COUNTED


def test_a_second_column_without_a_name_is_pointed_out():
    with pytest.warns(UserWarning, match="seem to have a second column, as in 'fox 90'"):
        dl.read_words(file("Word\nfox 90\nowl 40\n"))


def test_a_typed_list():
    assert read_word_list(file("hand\nice cream\n"))["Word"].tolist() == ["hand", "ice cream"]
    assert read_word_list(file("word 3\nhand 4\n"))["Word"].tolist() == ["word", "hand"]
    table = read_word_list(file("Word Frequency body many\nhand 3 yes no\n"))
    assert table.values.tolist() == [["hand", 3, "yes", "no"]]
    for content in ("hand 10, hands 20, land 8", "hand, land"):
        with pytest.raises(dl.InputError, match="line of its own|line 1: "):
            read_word_list(file(content))


@pytest.mark.parametrize("read", [dl.read_words, read_word_list])
@pytest.mark.parametrize("divider", [" ", "   ", "\t", ",", ", ", ";", "，", "\u3000"])
def test_the_line_without_a_frequency_is_named(read, divider):
    warnings.filterwarnings("ignore", ".*has no column Word")
    words = ["hand", "foot", "arm", "leg"]
    for header, gap, rest in product([[], [f"Word{divider}Frequency"]], [0, 2, 3], ["", divider]):
        lines = [f"{word}{divider}12" for word in words]
        lines[gap] = words[gap] + rest
        line = len(header) + gap + 1
        named = f"line {line}: .*(no frequency|frequency is missing)|line {line} .*no frequency"
        # A first line over words and numbers may be a header, so `read_words` only warns of it.
        with pytest.raises((dl.InputError, dl.InputWarning), match=named):
            read(file("\n".join(header + lines)))


def test_a_header_over_words_without_frequencies_is_not_a_word():
    with pytest.raises(dl.InputError, match="line 3: 'hand' has no frequency"):
        read_word_list(file("Word Frequency\n\nhand\nfoot\n"))


def test_a_missing_frequency_is_named_far_down_a_list():
    with pytest.raises(dl.InputError, match="line 501: 'foot' has no frequency"):
        read_word_list(file("hand 1\n" * 500 + "foot\narm 2\n"))


@pytest.mark.parametrize("read", [dl.read_words, read_word_list])
@pytest.mark.parametrize("divider", ["，", "， ", "；", "、", "\u3000", "\xa0", "،", "؛"])
def test_the_delimiters_and_digits_of_other_keyboards(read, divider):
    expected = {"Word": ["学生", "老师", "كتاب"], "frequency": [450, 2.5, 30]}
    rows = f"学生{divider}４５０\n老师{divider}２．５\nكتاب{divider}٣٠\n"
    assert read(file(rows)).to_dict("list") == expected
    assert read(file(f"Word{divider}Frequency\n{rows}")).to_dict("list") == expected


def test_a_wide_comma_may_mix_with_plain_ones_or_be_punctuation():
    for content in ("学生，450\n老师,3\n", "学生,450\n老师，3\n"):
        assert read_word_list(file(content)).values.tolist() == [["学生", 450], ["老师", 3]]
    for content in (
        "你好，世界,4\n早，好,3\n",
        "你好，世界\t4\n早，好\t3\n",
        "Word\n你好，世界\n早，好\n",
    ):
        assert read_word_list(file(content))["Word"].tolist() == ["你好，世界", "早，好"]
    with pytest.raises(dl.InputError, match="'学生：450' would be one word"):
        read_word_list(file("学生：450\n"))
