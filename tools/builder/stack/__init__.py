"""Bounds the stack that a linked image can use on any path, from its machine code.

`program` reads the ELF file, `frames` walks one function, `chains` finds the deepest chain of
calls, and `bound` adds an interrupt. `facts` holds the little that the machine code cannot tell.
"""
