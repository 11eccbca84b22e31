pytest_plugins = ["emu_pk.validation.plugin", "pytester"]
