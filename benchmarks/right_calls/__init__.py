"""How many calls of a small real model come out right, with toolcast and with two frameworks' own decorators."""
