"""Prints a flag that defines each letter."""

from string import ascii_letters

print(*(f"-D{letter}=3" for letter in ascii_letters))
