"""Holds what the manual names, also where it cannot be run, to the commands, settings, pages and files that exist."""

import re

import pytest
import typer

from maskwatch.cli.main import app
from scheduler.settings import PREFIX, Settings
from tests.manual.pages import PAGES, examples, prose, read
from tests.processes import ROOT

CLI = typer.main.get_command(app)
SETTINGS = {PREFIX + name.upper() for name in Settings.model_fields}
LANGUAGES = {"sh", "sql", "python", "ini", "yaml", "json", "csv", "r", "text", ""}
each_page = pytest.mark.parametrize("page", PAGES)


def all_commands(command=CLI, name="maskwatch"):
    yield name, command
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from all_commands(subcommand, f"{name} {word}")


def options_of(command):
    return {"--help", *(option for parameter in command.params for option in parameter.opts + parameter.secondary_opts)}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def command_lines(page):
    """Yields the words after each `maskwatch`, in shell examples (also inside docker commands) and in the prose."""
    scripts = [re.sub(r"\\\n|(?<!\S)#.*", "", example.code) for example in examples(page) if example.language == "sh"]
    spans = code_spans(page)
    # The prose often leaves the program out, as in `cameras edit --name`.
    spans += [f"maskwatch {span}" for span in spans if span.split()[0] in CLI.commands and options_in(span)]
    for text in scripts + spans:
        # PostgreSQL's user and database are called maskwatch too.
        yield from re.findall(r"(?<![\w./-])(?<!-[Ud] )maskwatch +((?:[a-z]|--)[^\n;&|]*)", text)


def mistakes_in(line):
    command, words = CLI, line.split()
    while hasattr(command, "commands") and words and words[0].isalpha():
        if words[0] not in command.commands:
            return [words[0]]
        command = command.commands[words.pop(0)]
    return sorted(options_in(line) - options_of(command))


def links(page):
    """Yields the file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / file).resolve() if file else ROOT / page, anchor


def anchors(file):
    headings = re.findall(r"^#+ (.+)", prose(file), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    ("line", "mistakes"),
    [("cameras add a --region X", []), ("cameras paint a", ["paint"]), ("serve --port 1 --once", ["--once"])],
)
def test_mistakes_are_found(line, mistakes):
    assert mistakes_in(line) == mistakes


@each_page
def test_commands_and_options_exist(page):
    assert {line: mistakes for line in command_lines(page) if (mistakes := mistakes_in(line))} == {}
    first_cells = " ".join(re.findall(r"^\| (`--.*?) \|", prose(page), re.MULTILINE))
    assert options_in(first_cells).difference(*(options_of(command) for _, command in all_commands())) == set()


def test_every_command_is_documented():
    lines = [f"maskwatch {line} " for page in PAGES for line in command_lines(page)]
    assert [name for name, _ in all_commands() if not any(line.startswith(f"{name} ") for line in lines)] == []


def test_every_option_is_documented():
    """One spelling of an option is enough, on any page."""
    named = options_in("".join(map(read, PAGES)))
    missing = [
        f"{name} {option.opts[0]}"
        for name, command in all_commands()
        for option in command.params
        if option.param_type_name == "option" and named.isdisjoint(option.opts + option.secondary_opts)
    ]
    assert not missing, "\n".join(missing)


def test_settings_are_documented_and_exist():
    named = {page: set(re.findall(rf"{PREFIX}[A-Z_]*[A-Z]\b", read(page))) for page in PAGES}
    assert SETTINGS - named["docs/settings.md"] == set()
    assert set().union(*named.values()) - SETTINGS == {"MASKWATCH_TEST_DATA"}


@each_page
def test_links_lead_somewhere(page):
    broken = [(file, name) for file, name in links(page) if not file.exists() or (name and name not in anchors(file))]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links("README.md")}
    assert [page for page in PAGES[1:] if ROOT / page not in linked] == []


@each_page
def test_files_of_the_repository_exist(page):
    folders = "benchmarks|collector|estimation|inference|maskwatch|scheduler|storage|tests"
    paths = re.findall(rf"(?<![\w/.-])(?:{folders})/[a-z_][\w/.]*", read(page))
    modules = [module.replace(".", "/") for module in re.findall(rf"python -m ((?:{folders})[\w.]+)", read(page))]
    assert {path for path in paths + modules if not any(ROOT.glob(f"{path.rstrip('/.')}*"))} == set()


@each_page
def test_pages_need_only_the_repository(page):
    assert re.findall(r"\S*\bshared/\S*", read(page)) == []


@each_page
def test_no_example_escapes_by_its_language(page):
    """A block that is marked `bash` or `py` would be neither run nor checked."""
    assert {example.language for example in examples(page)} <= LANGUAGES
    for example in examples(page):
        if example.language == "python":
            compile(example.code, example.location, "exec")
