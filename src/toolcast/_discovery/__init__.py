"""Finding the tools of an object, a module or a folder."""
