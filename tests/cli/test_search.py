from tests.cli.test_commands import cli  # noqa: F401

NOTICE = "No message has all of these words."


def test_a_person_gets_the_best_matches_if_nothing_has_all_the_words(cli):  # noqa: F811
    question = ("search", "where", "does", "a", "penguin", "live")
    assert NOTICE not in cli("search", "penguins")
    printed = cli(*question)
    assert printed.startswith(NOTICE)
    assert cli(*question, "--best") == printed.partition("\n")[2]
    assert cli(*question, "--json") == []
    assert cli(*question, "--json", "--best")[0]["conversation_id"] == "gpt-1"
    assert cli("search", "walrus", "tusks") == "Nothing matches.\n"
