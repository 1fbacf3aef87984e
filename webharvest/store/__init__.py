"""The store holds a harvest's frontier, results and history. Every export is written from it."""
