"""Words that search takes as alike: the forms of one word, and synonyms."""

from functools import cache, lru_cache

_GROUPS = """
    get fetch retrieve obtain show view display read
    list enumerate browse
    search find look lookup locate query
    create make add new generate
    update edit change modify alter set
    delete remove erase drop destroy discard
    write save store
    send post submit
    run execute launch start
    stop halt terminate kill cancel
    enable activate
    disable deactivate off
    resume continue unpause
    copy duplicate clone
    move relocate rename
    convert transform
    calculate compute
    check verify validate
    book reserve
    buy purchase order
    increase raise
    decrease lower reduce
    folder directory dir
    document doc file
    image picture photo
    movie film video
    song music track
    email mail
    message chat
    issue ticket bug
    repository repo
    database db
    chart graph plot diagram
    url link website site webpage
    information info details metadata
    settings configuration config preferences
    state status
    history log
    price cost
    meeting appointment event
    task todo
    user member person
    job career
    trip travel
    several multiple many batch
"""


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    import snowballstemmer  # It loads every language, which a shelf that lists need not wait for.

    # A stemmer holds its word as state, so threads can't share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def synonyms(term: str) -> list[str]:
    """Stems for a stem."""
    return _by_stem().get(term, [])


@cache
def _by_stem() -> dict[str, list[str]]:
    groups = ([stem(word) for word in line.split()] for line in _GROUPS.splitlines())
    return {term: group for group in groups for term in group}
