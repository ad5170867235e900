"""The one judge of whether a value, a position, a height or a time can be believed.

Every transport, file, command and model asks it, and `judge.py` lists its checks in order. A verdict is a
pure function of what was sent, when it arrived, the neighbouring readings and the device's settings at that
time. No verdict is an input to a later one, so judging again always gives the same answer.
"""
