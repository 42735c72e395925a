"""The schema of the index."""

# Raise this whenever the schema changes, or the way that text becomes passages and terms.
VERSION = 16
# A block's id is its document's number shifted left by this, plus its place in the document.
BLOCK_BITS = 24

SCHEMA = """
    CREATE TABLE documents (
        number INTEGER PRIMARY KEY, id TEXT, kind TEXT, key TEXT, time REAL, source TEXT,
        branch TEXT, author TEXT, title TEXT, digest TEXT, worktree TEXT, retells TEXT, home TEXT,
        left_open TEXT, opening TEXT, one_shot INTEGER, stamp TEXT, UNIQUE (id, worktree));
    CREATE INDEX documents_by_key ON documents (key);
    CREATE INDEX documents_by_time ON documents (time);
    CREATE INDEX documents_by_worktree ON documents (worktree, kind, key, stamp);
    CREATE INDEX documents_by_opening ON documents (opening, time) WHERE opening != '';
    CREATE INDEX documents_for_start ON documents (time, kind, one_shot, opening, branch, home)
        WHERE digest != '';
    CREATE TABLE blocks (id INTEGER PRIMARY KEY, checksum INTEGER, passages INTEGER);
    CREATE INDEX blocks_by_checksum ON blocks (checksum);
    CREATE TABLE parts (
        block INTEGER, place INTEGER, anchor TEXT, time REAL, branch TEXT, superseded INTEGER,
        edited TEXT, read TEXT, PRIMARY KEY (block, place)) WITHOUT ROWID;
    CREATE TABLE texts (
        block INTEGER, place INTEGER, request TEXT, body TEXT, commands TEXT, PRIMARY KEY (block, place));
    CREATE VIRTUAL TABLE search USING fts5(terms, tokenize="ascii tokenchars '~#@+=/.-'");
    CREATE TABLE vocabulary (term TEXT PRIMARY KEY, blocks INTEGER, uses INTEGER) WITHOUT ROWID;
    CREATE TABLE subjects (block INTEGER PRIMARY KEY, bank_size INTEGER, length REAL, counts TEXT);
    CREATE INDEX subjects_by_bank_size ON subjects (bank_size);
    CREATE INDEX subjects_lengths ON subjects (block, length);
    CREATE TABLE stances (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        term TEXT, time REAL, block INTEGER, place INTEGER,
        kind INTEGER, thing TEXT, scope TEXT, sentence TEXT);
    CREATE INDEX stances_by_term ON stances (term, time, block, place, kind, thing);
    CREATE INDEX stances_by_block ON stances (block);
    CREATE TABLE actions (
        document INTEGER, turn INTEGER, checksum TEXT, branch TEXT, files INTEGER, reasons TEXT,
        PRIMARY KEY (document, turn));
    CREATE TABLE edits (document INTEGER, turn INTEGER, file TEXT, time REAL, hashes TEXT);
    CREATE INDEX edits_by_turn ON edits (document, turn);
    CREATE INDEX edits_by_file ON edits (file, time);
    CREATE TABLE failures (
        document INTEGER, turn INTEGER, time REAL, id TEXT, command TEXT, error TEXT, trouble INTEGER,
        program TEXT, setting TEXT, mistake TEXT, line TEXT, fix TEXT,
        likeness REAL, prepares INTEGER, fix_line TEXT);
    CREATE INDEX failures_by_turn ON failures (document, turn);
    CREATE INDEX failures_by_id ON failures (id, time, document);
    CREATE INDEX failures_by_command ON failures (command);
    CREATE INDEX failures_by_program ON failures (program) WHERE fix != '';
    CREATE TABLE successes (
        document INTEGER, turn INTEGER, time REAL, program TEXT, setting TEXT, words TEXT);
    CREATE INDEX successes_by_turn ON successes (document, turn);
    CREATE INDEX successes_by_program ON successes (program, setting, time);
    CREATE TABLE key_terms (term TEXT, block INTEGER, weight REAL, PRIMARY KEY (term, block)) WITHOUT ROWID
"""


def storable(text: str) -> str:
    """SQLite refuses a lone surrogate."""
    return text if text.isascii() else text.encode(errors="replace").decode()
