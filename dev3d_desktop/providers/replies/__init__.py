"""One tolerant reader for what models write, however a server delivers it."""
