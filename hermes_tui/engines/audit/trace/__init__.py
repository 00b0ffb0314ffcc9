"""Following a plugin's code on paper: what it would register, and where it would fail.

The syntax tree is walked with stand-ins for values. Constants, functions, classes and the plugin's own
modules are followed exactly; everything else is `Unknown`, and both sides of a test on it are walked. A
failure is an error only if every way through the code meets it.

The walker is one object, built up in layers: `state`, `outside`, `imports`, `objects`, `calls`,
`containers`, `expressions`, `statements`, `walker`. The functions that plugins lean on have stand-ins in
`built_ins`, `library` and `loading`.
"""
