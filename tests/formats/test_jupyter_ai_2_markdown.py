import pytest

from tests.formats.files import read, sample, turns


def export(*paragraphs, assistant="Jupyternaut"):
    text = "\n\n".join(["**AI**: Hello.", *paragraphs, "**Ada**: /export chat.md"])
    return [body for _, body in turns(read(text.replace("**AI**", f"**{assistant}**").encode()))]


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_an_export(newline, encoding):
    text = sample("jupyter-ai-2-export.md").decode().replace("\n", newline)
    code = '```python\ndf = df.dropna(how="all")\n```'
    assert turns(read(text.encode(encoding))) == [
        ("user", "How do I drop empty rows?"),
        ("assistant", f"Use `dropna`:\n\n{code}\n\n**Note**: it returns a copy."),
        ("user", "And empty columns?"),
        ("assistant", "Add `axis=1`."),
    ]


@pytest.mark.parametrize("assistant", ["Agent", "Campus Helper"])
def test_the_assistant_may_have_another_name_and_there_may_be_several_people(assistant):
    said = ("**Ada**: 1", "**AI**: 2", "**Tip**: x", "**Bo**: 3", "**AI**: 4")
    assert export(*said, assistant=assistant) == ["1", "2\n\n**Tip**: x", "3", "4"]


def test_a_label_in_a_prompt_or_in_code_starts_no_message():
    code = "```\n\n**Ada**: no\n\n**Jupyternaut**: no\n```"
    assert export("**Ada**: Why?", "**Error**: 7", "**AI**: So:", code) == [
        "Why?\n\n**Error**: 7",
        f"So:\n\n{code}",
    ]


def test_a_code_block_that_was_left_open_swallows_no_message():
    said = ("**Ada**: 1", "**AI**: 2\n```python\ncut", "**Ada**: 3", "**AI**: 4\n```python\nx\n```")
    assert export(*said) == ["1", "2\n```python\ncut", "3", "4\n```python\nx\n```"]


def test_a_body_may_open_with_a_code_block():
    said = ("**Ada**: 1", "**AI**: ```python\nx\n```", "**Ada**: 3", "**AI**: ```\ny\n```")
    assert export(*said) == ["1", "```python\nx\n```", "3", "```\ny\n```"]
