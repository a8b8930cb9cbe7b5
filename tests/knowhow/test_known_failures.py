import pytest

from tests.agent import failing_at, pytest_output


def check(session, *failing):
    return session.run("pytest", pytest_output(*failing), int(bool(failing)))


def test_failures_of_the_clean_tree_are_named_once_and_the_agents_own_are_not(repository):
    assert check(repository.session(), "test_a", "test_b") == ""
    session = repository.session()
    session.edit()
    told = check(session, "test_a", "test_b", "test_c")
    assert told.startswith("Vlk: 2 of these 3 failed at this commit before your changes:")
    assert "test_a" in told and "test_c" not in told
    session.edit()
    assert check(session, "test_a", "test_b", "test_c") == ""


@pytest.mark.parametrize(("assertion", "is_excused"), [("total == 2", True), ("cart.items", False)])
def test_a_test_that_now_fails_at_another_assertion_is_not_excused(repository, assertion, is_excused):
    repository.session().fail("pytest", failing_at("total == 2"))
    session = repository.session()
    session.edit()
    assert ("before your changes" in session.fail("pytest", failing_at(assertion))) is is_excused


def test_an_agent_that_works_on_a_failure_that_it_saw_itself_is_not_reminded(repository):
    session = repository.session()
    check(session, "test_a")
    session.edit()
    assert check(session, "test_a") == ""


def test_nothing_is_learned_on_a_changed_tree_or_at_the_sessions_own_commit(repository):
    session = repository.session()
    session.edit()
    check(session, "test_a")
    repository.commit()
    check(session, "test_b")
    other = repository.session()
    other.edit()
    repository.commit()
    other.run("git commit -am work")
    check(other, "test_c")
    assert repository.facts("known_failure") == []


def test_it_is_still_named_after_the_agents_own_commit_but_not_at_anothers(repository):
    session = repository.session()
    check(session, "test_a")
    session.edit()
    repository.commit()
    session.run("git commit -am work")
    assert "1 of these 2 failed at commit " in check(session, "test_a", "test_b")
    later = repository.session()
    later.edit()
    assert check(later, "test_a") == ""


def test_it_ends_when_it_is_resolved(repository):
    session = repository.session()
    check(session, "test_a")
    session.edit()
    check(session)
    assert repository.facts("known_failure") == []


def test_it_ends_when_its_file_has_changed(repository):
    check(repository.session(), "test_a")
    session = repository.session()
    session.edit("tests/test_shop.py")
    assert check(session, "test_a") == "" and repository.facts("known_failure") == []


def test_without_git_no_failure_is_known(shop):
    check(shop.session(), "test_a")
    assert shop.facts("known_failure") == []
