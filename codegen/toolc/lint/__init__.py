"""Find risky tool design.

A check returns what is wrong, or None. In those that guess a meaning, a plain name is enough
by itself, and a name with several senses also needs its description to agree.
"""
